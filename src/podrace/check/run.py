"""Checks many files, on every core where that pays."""

import logging
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

from podrace.check.one_file import check_file
from podrace.check.report import FileReport
from podrace.check.targets import Target
from podrace.files.car_file import CarLook
from podrace.library import load_cars
from podrace.sim.batch import usable_cores
from podrace.support.signals import ignoring_ctrl_c

# Starting a worker costs about as much as checking this many tracks.
_TRACKS_PER_WORKER = 3
_MOST_WORKERS = 8


def check_targets(targets: list[Target], jobs: int | None = None) -> Iterator[FileReport]:
    """A report for each target, in order. They all belong to one game, or to none."""
    tracks = sum(target.kind == "track" for target in targets)
    # The cars are sent with each task, and a race has no use for their looks.
    cars = load_cars(targets[0].game) if tracks else []
    cars = [replace(car, look=CarLook([], [], [])) for car in cars]
    check = partial(check_file, cars=cars, alone=len(targets) == 1)
    workers = jobs or min(usable_cores(), tracks // _TRACKS_PER_WORKER, _MOST_WORKERS)
    waiting = iter(targets)
    for report in map(check, waiting):
        yield report
        # The first race compiles, and leaves that in the cache for the workers.
        if workers > 1 and not report.is_cached and getattr(report.facts, "races", None):
            break
    if rest := list(waiting):
        pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker)
        try:
            with ignoring_ctrl_c():  # which the workers inherit, before they import anything
                reports = pool.map(check, rest)
            yield from reports
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    """Notices and Ctrl-C are left to the main process."""
    logging.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
