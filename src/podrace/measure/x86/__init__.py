"""Runs functions of a 32-bit Windows executable under Unicorn. It knows nothing of POD."""
