"""The error that users are meant to see, and names from their files kept inert."""

from os import PathLike


class InputError(Exception):
    """Something the user gave us cannot be used. The command line prints it and exits with 2."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source = str(source)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """The text as a CSV cell that a spreadsheet will not run as a formula."""
    cell = printable(text)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
