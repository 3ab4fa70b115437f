"""Makes tracks and cars: building, import, export and the built-in content."""
