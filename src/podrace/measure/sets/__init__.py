"""The sets of cases: what each asks, how its cases are made, and what our rules answer."""
