"""Car physics, computer drivers, and the race loop that feeds their moves to the rules."""
