"""A race with players in it."""
