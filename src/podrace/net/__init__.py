"""Races over a network. Host and client are given the time and each packet, and own no socket."""

USUAL_PORT = 19970
LONGEST_NAME = 16
