"""Races over a network. Host and client are given the time and each packet, and own no socket."""
