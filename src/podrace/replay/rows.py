"""Writes columns of numbers as CSV, and with that the states of a replay."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podrace.replay.drive import STATE_FIELDS
from podrace.replay.report import Replay, Rows
from podrace.support.atomic import atomic_file
from podrace.support.fixed import ONE

Block = dict[str, NDArray[Any]]

_ROWS_AT_ONCE = 8192


def write_rows(path: Path, blocks: Iterable[Block]) -> None:
    """Six decimals give a 16.16 number back exactly. NaN is left empty."""
    with atomic_file(path) as file:
        for number, block in enumerate(blocks):
            if number == 0:
                file.write(f"{','.join(block)}\n".encode())
            line = ",".join("%.6f" if c.dtype.kind == "f" else "%d" for c in block.values()) + "\n"
            rows = zip(*(column.ravel().tolist() for column in block.values()), strict=True)
            file.write("".join([line % row for row in rows]).replace("nan", "").encode())


def write_states(replay: Replay, path: Path) -> None:
    """Our state at the clock of each of the file's rows."""
    history, numbers = replay.history, np.array(replay.history.drive.numbers)

    def block(rows: Rows) -> Block:
        states = {name: history[name][rows.boundaries, rows.cars] for name in STATE_FIELDS}
        states["value"] = states["value"] / ONE
        return {"time": rows.seconds, "car": numbers[rows.cars], **states}

    write_rows(path, map(block, _row_blocks(replay)))


def _row_blocks(replay: Replay) -> Iterator[Rows]:
    if replay.rows is not None:
        for first in range(0, len(replay.rows.cars), _ROWS_AT_ONCE):
            yield Rows(*(column[first : first + _ROWS_AT_ONCE] for column in replay.rows))  # type: ignore[arg-type]
        return
    clocks, cars = replay.history.clocks, len(replay.results)
    for first in range(cars, len(clocks) * cars, _ROWS_AT_ONCE):
        rows = np.arange(first, min(first + _ROWS_AT_ONCE, len(clocks) * cars))
        yield Rows(clocks[rows // cars] / ONE, rows % cars, rows // cars)
