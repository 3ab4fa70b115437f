"""Puts cases to somebody's program, and reads its answers. docs/ports.md gives the protocol."""

import itertools
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterable, Iterator, KeysView
from contextlib import closing, suppress
from queue import Empty, Queue
from threading import Thread
from typing import IO, TypeVar

import msgspec

from podrace.measure.case_file import CaseWriter, Heading
from podrace.measure.sets.case_batch import Answer, Answered, Batch, Reply, Side, Values
from podrace.support.errors import InputError

MOST_ANSWER_BYTES = 1 << 20

_LINES_AHEAD = 64
_POLL_SECONDS = 0.1
_ONE_LINE = (
    "Print one answer for each case and none for other lines, and the rest on standard error"
)
_Item = TypeVar("_Item")
_DECODER = msgspec.json.Decoder(Values)


class Port:
    def __init__(self, command: str, heading: Heading, patience: float) -> None:
        self.name, self.patience = f"the port `{command}`", patience
        self.heading = msgspec.structs.replace(heading, reference=self.name)
        self.side = Side("port", self.name, self._tried)
        try:
            self.words = command if sys.platform == "win32" else shlex.split(command)
        except ValueError as error:
            raise InputError(self.name, f"is not a command: {error}") from error
        if not command.strip():
            raise InputError("--port", "needs a command")

    def _tried(self, batch: Batch, _rules: Answered, _: bool) -> Reply:
        """Runs it afresh, for cases that are only being tried."""
        (answered,) = self.answering([batch], is_quiet=True)
        return answered.answers[self.side.label], None

    def answering(self, batches: Iterable[Batch], is_quiet: bool = False) -> Generator[Batch]:
        """Each batch, with its answers. The program is run once for each course."""
        # The last batch, and so its course, is alive when the next is made: no id is used twice.
        for _, on_one_course in itertools.groupby(batches, lambda batch: id(batch.course)):
            with closing(_PortRun(self, on_one_course, is_quiet)) as run:
                yield from run.answered()


class _PortRun:
    """One thread writes and another reads, so that neither pipe can fill and hang the other."""

    def __init__(self, port: Port, batches: Iterable[Batch], is_quiet: bool) -> None:
        self._port, self._name, self._answered = port, port.name, 0
        self._firsts: dict[tuple[str, str], tuple[str, KeysView[str]]] = {}  # of each set
        self._sent: Queue[Batch | Exception | None] = Queue()
        self._lines: Queue[bytes] = Queue(_LINES_AHEAD)
        self._is_over, self._fed_at = False, math.inf  # which is while cases are being made
        try:
            self._process = subprocess.Popen(
                port.words,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL if is_quiet else None,
                start_new_session=True,  # so that what it starts can be stopped with it
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise InputError(self._name, f"cannot be started: {cause}") from error
        Thread(target=self._write, args=(self._process.stdin, batches), daemon=True).start()
        Thread(target=self._read, args=(self._process.stdout,), daemon=True).start()

    def answered(self) -> Iterator[Batch]:
        while sent := self._take(self._sent, "it to read its cases"):
            if isinstance(sent, Exception):
                raise sent
            sent.answers[self._port.side.label] = self._answers_to(sent)
            yield sent
        if line := self._take(self._lines, "its output to end"):
            cause = f"printed more lines than the {self._answered:,} cases, such as {_shown(line)}"
            raise InputError(self._name, f"{cause}. {_ONE_LINE}")
        if self._status():
            raise InputError(self._name, f"answered every case, and then {self._ending()}")

    def _answers_to(self, batch: Batch) -> list[Answer]:
        answers = [self._answer(batch.label(index)) for index in range(len(batch.cases))]
        kind = batch.set_name, batch.function.name
        first, names_given = self._firsts.setdefault(kind, (batch.label(0), answers[0].keys()))
        for index, answer in enumerate(answers):
            try:
                batch.settled(answer, batch.function.answers)
            except ValueError as error:
                cause = f"answered {batch.label(index)} with {_shown(msgspec.json.encode(answer))}"
                advice = f"An answer may have: {', '.join(batch.function.answers)}"
                raise InputError(self._name, f"{cause}: {error}. {advice}") from error
            if unlike := sorted(answer.keys() ^ names_given):
                cause = f"gave '{unlike[0]}' for only one of {first} and {batch.label(index)}"
                raise InputError(self._name, f"{cause}. Give the same names for every case")
        return answers

    def close(self) -> None:
        self._is_over = True
        while not self._lines.empty():  # so that the reader can end
            self._lines.get()
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _answer(self, case: str) -> Answer:
        line = self._take(self._lines, case)
        if not line:
            cause = f"{self._ending()} after {self._answered:,} answers, with none for {case}"
            advice = ". If it does not do that set, choose with --set" * case.endswith(" case 1")
            raise InputError(self._name, cause + advice)
        try:
            answer = _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            cause = f"printed {_shown(line)} for {case}, which is not a JSON object of numbers"
            raise InputError(self._name, f"{cause}. {_ONE_LINE}") from error
        self._answered += 1
        return answer

    def _take(self, queue: Queue[_Item], awaited: str) -> _Item:
        """A port may read all its cases before it answers any, so reading shows life too."""
        since, patience = time.monotonic(), self._port.patience
        while time.monotonic() - max(since, self._fed_at) < patience:
            with suppress(Empty):
                return queue.get(timeout=_POLL_SECONDS)
        cause = f"was silent for {patience:g} s, while podrace waited for {awaited}"
        raise InputError(self._name, f"{cause}. If it is only slow, raise --port-timeout")

    def _status(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(self._port.patience)
        return self._process.returncode

    def _ending(self) -> str:
        status = self._status()
        if status is None:
            return "closed its output"
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"

    def _write(self, pipe: IO[bytes], batches: Iterable[Batch]) -> None:
        writer = None
        try:
            for batch in batches:
                self._fed_at = time.monotonic()
                self._sent.put(batch)
                if self._is_over:
                    break
                # Once it has gone, what it printed first, or its lack, says more than this would.
                with suppress(OSError):
                    writer = writer or CaseWriter(pipe, self._port.heading)
                    writer.add(batch)
                    self._fed_at = math.inf
            self._sent.put(None)
        except Exception as error:
            self._sent.put(error)
        finally:
            self._fed_at = time.monotonic()
            with suppress(OSError):
                pipe.close()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._is_over and (line := pipe.readline(MOST_ANSWER_BYTES)):
                if not line.isspace():
                    self._lines.put(line)
        self._lines.put(b"")


def _shown(line: bytes) -> str:
    text = line.decode(errors="replace").strip()
    return f"`{text[:100]}{'...' * (len(text) > 100)}`"
