"""Our own recordings: the file format, and reading it. docs/replays.md defines it."""
