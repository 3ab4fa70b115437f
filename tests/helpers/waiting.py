"""Waits on a state that can be seen, however slow the machine is."""

import time

PATIENCE_SECONDS = 240


def wait_until(condition, what):
    """Returns the first true result of `condition`. `what` says, if it fails, what was awaited."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result
