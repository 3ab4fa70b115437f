"""`podrace watch`: a recording or a ghost in the game's renderer."""
