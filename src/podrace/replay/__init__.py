"""Recordings, traces and ghosts, run through the same rules and compared."""
