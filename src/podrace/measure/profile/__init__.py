"""Profiles: what is particular to one executable. Nothing here needs the emulator."""
