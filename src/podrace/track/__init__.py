"""A track as flat arrays: decoding into them, building from a description, exporting."""
