"""Tracks and cars from glTF and OBJ files. docs/meshes.md says how."""
