"""The error that users are meant to see."""

from os import PathLike


class InputError(Exception):
    """Something the user gave us cannot be used. The command line prints it and exits with 2."""

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        super().__init__(source, cause)
        self.source = str(source)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"
