"""Lists and validates tracks, cars, ghosts and whole games."""
