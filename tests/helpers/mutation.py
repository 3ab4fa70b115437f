"""Seeded damage for each kind of file, and the bar that every damaged file must clear.

def test_damaged_traces(tmp_path):
    survive_mutations(TRACE, mutate_text, tmp_path / "trace.csv", replay_file)
"""

import os
import random
import re
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import psutil

from podrace.support.errors import InputError

MOST_SECONDS = 5
MOST_BYTES = 700 << 20  # beyond what the process held, which earlier tests decide

EDGE_WORDS = [0, 1, 2, -1, -2, 255, 256, 1 << 16, 100_000, 1 << 24, (1 << 31) - 1, -(1 << 31)]
EDGE_NUMBERS = [
    "0",
    "-1",
    "1",
    "0.0001",
    "1e-300",
    "1e308",
    "nan",
    "inf",
    "-inf",
    "40000",
    "9" * 30,
]
EDGE_TOKENS = [
    "",
    '""',
    '"',
    "true",
    "[]",
    "{}",
    "[[",
    "\0",
    "\x1b[2J",
    "[/red]",
    "$\\x$",
    "é" * 300,
]


def mutation_count(usual=40):
    return int(os.environ.get("PODRACE_MUTATIONS", usual))


def mutate_word(content, rng, at=None):
    """One 32-bit word becomes an edge value, a neighbour of itself, or noise."""
    at = rng.randrange(max(len(content) - 3, 1)) if at is None else at
    old = int.from_bytes(content[at : at + 4], "little")
    choices = [rng.choice(EDGE_WORDS), old + rng.choice([-1, 1]), old ^ 1 << rng.randrange(32)]
    new = rng.choice([*choices, rng.choice(EDGE_WORDS), -old, rng.getrandbits(32)])
    return content[:at] + (new & 0xFFFFFFFF).to_bytes(4, "little") + content[at + 4 :]


def mutate_bytes(content, rng):
    """Changes a word or a byte, or cuts, drops, repeats or blanks a run; often near the start."""
    at = rng.randrange(max(min(len(content), rng.choice([64, 512, len(content)])), 1))
    end = at + rng.choice([1, 4, 16, 1000])
    match rng.randrange(8):
        case 0:
            return content[:at]
        case 1:
            return content[:at] + content[end:]
        case 2:
            return content[:end] + content[at:]
        case 3:
            return content[:at] + bytes(len(content[at:end])) + content[end:]
        case 4:
            return content[:at] + rng.randbytes(1) + content[at + 1 :]
    return mutate_word(content, rng, at)


def mutate_text(content, rng):
    """Changes a number, a token or a line of UTF-8 text, or damages its bytes."""
    text = content.decode()
    lines = text.splitlines(keepends=True)
    one, other = rng.randrange(len(lines)), rng.randrange(len(lines))
    match rng.randrange(8):
        case 0:
            del lines[one]
        case 1:
            lines.insert(other, lines[one])
        case 2:
            lines[one], lines[other] = lines[other], lines[one]
        case 3:
            return mutate_bytes(content, rng)
        case 4:
            return _replace_one(r'"[^"\n]*"|[\w.-]+', EDGE_TOKENS + EDGE_NUMBERS, text, rng)
        case _:
            return _replace_one(r"-?\d+(\.\d+)?", [*EDGE_NUMBERS, rng.randint(-99, 999)], text, rng)
    return "".join(lines).encode()


def survive_mutations(content, mutate, path, use, usual=40):
    """Writes each mutant to `path` and calls `use(path)`, which must succeed or refuse, in bounds.

    The intact file goes first, untimed, so that compiling does not count. Returns how many
    mutants were "accepted" and "refused". PODRACE_FIRST_MUTATION starts at a failed case.
    """
    path.write_bytes(content)
    use(path)
    outcomes = Counter()
    first = int(os.environ.get("PODRACE_FIRST_MUTATION", 0))
    for case in range(first, first + mutation_count(usual)):
        path.write_bytes(mutate(content, random.Random(case)))
        try:
            with within_bounds():
                use(path)
            outcomes["accepted"] += 1
        except InputError as refusal:
            assert refusal.source, f"mutation {case} is refused without naming a file"
            assert refusal.cause, f"mutation {case} is refused without a cause"
            outcomes["refused"] += 1
        except BaseException as failure:
            failure.add_note(f"mutation {case} of {path.name}")
            raise
    return outcomes


@contextmanager
def within_bounds():
    """Fails after MOST_SECONDS of processor time, or at a new memory peak MOST_BYTES higher."""

    def too_slow(*_):
        raise SystemError(f"took more than {MOST_SECONDS} s")

    most = max(_peak_bytes(), psutil.Process().memory_info().rss + MOST_BYTES)
    started = time.process_time()
    with ExitStack() as timer:
        if sys.platform != "win32":  # which has no such timer, so there a hang is not cut short
            timer.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, too_slow))
            timer.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            yield
        finally:
            assert _peak_bytes() <= most, "took more than 700 MB"
            if time.process_time() - started > MOST_SECONDS:
                too_slow()


def _peak_bytes():
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def _replace_one(pattern, replacements, text, rng):
    found = rng.choice(list(re.finditer(pattern, text)) or [re.match("", text)])
    return f"{text[: found.start()]}{rng.choice(replacements)}{text[found.end() :]}".encode()
