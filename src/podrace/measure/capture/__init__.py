"""Records a trace from the memory of a running game. It needs no emulator."""
