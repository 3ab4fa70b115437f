"""Traces: sampled positions from any recorder, as CSV."""
