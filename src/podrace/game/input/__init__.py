"""Keyboards, gamepads and wheels, as menu commands and as a car's controls."""
