"""The 3D renderer and its cameras. Nothing here imports Numba."""
