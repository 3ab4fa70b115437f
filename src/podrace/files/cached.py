"""Keeps what was slow to read or build. A hit imports none of the code that made it."""

import hashlib
import pickle
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numpy as np

from podrace.support.cache import load_cached, source_digest, store_cached

Made = TypeVar("Made")


class Shelf(NamedTuple):
    name: str
    makers: tuple[str, ...]  # the modules whose source decides the result
    keep: int


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def cached(shelf: Shelf, key: str, make: Callable[[], Made]) -> Made:
    key = " ".join([key, np.__version__, *map(source_digest, shelf.makers)])
    stored = load_cached(shelf.name, key)
    if stored is not None:
        return cast(Made, pickle.loads(stored))
    made = make()
    store_cached(shelf.name, key, pickle.dumps(made, protocol=5), shelf.keep)
    return made
