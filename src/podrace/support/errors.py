"""The error that users are meant to see, and names from their files kept inert."""

from collections.abc import Sequence
from os import PathLike


class InputError(Exception):
    """Something the user gave us cannot be used. The command line prints it and exits with 2."""

    def __init__(
        self, source: str | PathLike[str], cause: str, details: Sequence[str] = ()
    ) -> None:
        super().__init__(source, cause, details)
        self.source = str(source)
        self.cause = cause
        self.details = details  # where there are several faults, each one

    def __str__(self) -> str:
        return " ".join(self.lines())

    def lines(self) -> list[str]:
        numbered = (f"({number}) {fault}" for number, fault in enumerate(self.details, 1))
        return [f"{self.source}: {self.cause}{':' * bool(self.details)}", *numbered]


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """The text as a CSV cell that a spreadsheet will not run as a formula."""
    cell = printable(text)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
