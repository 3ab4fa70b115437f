"""A stand-in for the game: docs/rules.md in C. Only measurements and benchmarks run it."""
