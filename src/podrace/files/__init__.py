"""The game's files in and out, through ubipod."""
