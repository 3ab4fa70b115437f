"""Tracks and cars of our own, so that podrace runs with no game installed."""
