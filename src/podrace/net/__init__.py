"""Races over a network. Host and client are given the time and each packet, and own no socket."""

USUAL_PORT = 19970
USUAL_LISTEN = f"0.0.0.0:{USUAL_PORT}"
LONGEST_NICKNAME = 16
