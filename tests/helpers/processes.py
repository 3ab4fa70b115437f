"""Code that must run in a Python of its own."""

import os
import subprocess
import sys


def run_python(code, **environment):
    environment = {**os.environ, **environment}
    command = [sys.executable, "-W", "error", "-c", code]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
