"""Gives a track file's fields their meanings. docs/decoding.md says how."""
