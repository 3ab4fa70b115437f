"""Builds a track from a description or a centre line."""
