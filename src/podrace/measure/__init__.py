"""x86 code under an emulator against the rules, and capture from a running game."""
