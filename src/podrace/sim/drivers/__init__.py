"""Computer drivers. They work the same controls as a player."""
