"""A track as flat arrays, and its decoder."""
