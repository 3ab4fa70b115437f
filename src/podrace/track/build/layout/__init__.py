"""Where the roads run."""
