"""Gates, grid, lanes, race paths and drivers."""
