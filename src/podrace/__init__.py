"""An open engine for the 1997 racer POD."""
