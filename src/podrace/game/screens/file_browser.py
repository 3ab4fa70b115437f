"""Chooses a file or a folder, without a terminal."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path

from podrace.files.usual_places import drives
from podrace.game.screens.menu import Cursor, Item
from podrace.game.screens.screen import Page, Ui
from podrace.support.errors import printable


class FilesPage(Page[Path]):
    """With `suffixes` it finishes with such a file, and without them with a folder.

    Whatever is dropped on the window finishes it too. It opens at `folder`, or else at home.
    """

    def __init__(
        self, ui: Ui, name: str, folder: Path | None = None, suffixes: tuple[str, ...] = ()
    ) -> None:
        super().__init__(ui)
        self.name, self._suffixes = name, suffixes
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (which would raise)
        self._enter(folder if folder and folder.is_dir() else home)

    def take_dropped(self, path: Path) -> None:
        self.finish(path)

    def _enter(self, folder: Path) -> None:
        folders, files = [], []
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    if entry.is_dir() and not entry.name.startswith("."):
                        folders.append(entry.name)
                    elif entry.name.lower().endswith(self._suffixes):
                        files.append(entry.name)
        self.folder, self.note, self.cursor = folder, folder.name or str(folder), Cursor()
        where = "In" if files or not self._suffixes else f"No {' or '.join(self._suffixes)} file in"
        help = f"{where} {printable(str(folder))}. You can also drop one on this window."
        items = [] if self._suffixes else [self.answer("Use this folder", folder, help)]
        items += [self.answer(printable(name), folder / name, help) for name in _in_order(files)]
        ways = [
            ("Up a folder", "", folder.parent),
            *((str(each), "Drive", each) for each in drives() if folder.parent == folder != each),
            *((name, "Folder", folder / name) for name in _in_order(folders)),
        ]
        self.fixed_items = items + [
            Item(printable(name), kind, partial(self._enter, path), help=help)
            for name, kind, path in ways
        ]


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=str.casefold)
