"""The faces of a built track: road, walls, land and scenery."""
