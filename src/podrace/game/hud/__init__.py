"""Flat drawing: the canvas, and the race display on it."""
