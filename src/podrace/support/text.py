"""Keeps names from users' files inert."""


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """The text as a CSV cell that a spreadsheet will not run as a formula."""
    cell = printable(text)
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
