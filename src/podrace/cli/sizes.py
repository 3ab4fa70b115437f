"""Reads `--size`."""

import re

from typer import BadParameter


def parse_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d{0,4})[xX]([1-9]\d{0,4})", text.strip())):
        raise BadParameter("give it like 1280x720", param_hint="--size")
    return int(match[1]), int(match[2])
