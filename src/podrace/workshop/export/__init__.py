"""Writes tracks and cars as binary glTF."""
