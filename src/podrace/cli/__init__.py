"""The command line: one small module a command. Heavy imports wait until a command runs."""
