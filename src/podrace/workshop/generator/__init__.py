"""Finds the road in solid faces, given a rough route. docs/meshes.md says how."""
