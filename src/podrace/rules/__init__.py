"""The race rules: moves in, standings out, in integers. docs/rules.md is their definition."""
