"""Reads TOML into a checked structure, and says in a TOML writer's words what does not fit."""

import difflib
import re
import tomllib
from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.errors import InputError

Shape = TypeVar("Shape")

# The TOML parser's time and memory grow with the square of a dotted key's parts.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32}""")
_STEP = re.compile(r"\.(\w+)|\[(\d+)]|\[\.\.\.]")
_UNKNOWN_KEY = "Object contains unknown field"
_MISPLACED = "it belongs at the top of the file, above any line in [ ] or [[ ]]"
_TYPE_NAMES = {
    "object": "a table in { }",
    "array": "a list in [ ]",
    "float": "a number",
    "int": "a whole number",
    "str": "text in quotes",
    "bool": "true or false",
}
_WORDING = {
    "Object missing required field": "missing key",
    "Expected": "expected",
    " | null": "",
    "`int`, got `float`": "a whole number, with no decimal point",
    ", got": ", not",
}


def toml_text(path: Path) -> str:
    return file_content(path, MEGABYTE).decode("utf-8-sig", errors="replace")


def parse_toml(text: str, shape: type[Shape], source: str) -> Shape:
    if "\0" in text:
        raise InputError(source, "is not UTF-8 text")
    if _LONG_KEY.search(text):
        raise InputError(source, "has a key of over 32 parts")
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise InputError(source, "is nested too deeply") from None
    except ValueError as error:
        raise InputError(source, f"is not valid TOML: {error}") from error
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as error:
        raise InputError(source, _explained(str(error), document, shape)) from error


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name[:100].lower(), known, 1)
    return f"did you mean '{near[0]}'?" if near else f"there are: {', '.join(known)}"


def _explained(complaint: str, document: Any, shape: type) -> str:
    """Puts the place first, counting from 1: `$.road[2].at` becomes `road 3, at`."""
    cause, path = re.findall(r"(?s)\A(.*?)(?: - at `\$([\w.\[\]]*)`)?\Z", complaint)[0]
    if any(complaint == f"{_UNKNOWN_KEY} `{key}`" for key in document):
        cause, path = complaint, ""  # the key itself may be spelt like a path
    place, value, types = "", document, [inspect.type_info(shape)]
    for key, index in _STEP.findall(path):
        if not (key or index):
            key = _key_at_fault(value, document, shape, complaint)
        place += f" {int(index) + 1}" if index else f", {key[:100]}"
        value, types = value[int(index) if index else key], _types_inside(types, key)
    top_keys = [field.encode_name for field in getattr(inspect.type_info(shape), "fields", [])]
    cause = _cause(cause, value, types, top_keys)
    return f"{place[2:]}: {cause}" if place else cause


def _key_at_fault(table: dict[str, Any], document: Any, shape: type, complaint: str) -> str:
    """msgspec does not name it. Cuts the table short after the first key that is at fault."""
    entries = list(table.items())

    def fails_with(last: int) -> bool:
        table.clear()
        table.update(entries[: last + 1])
        try:
            msgspec.convert(document, shape)
        except msgspec.ValidationError as error:
            return str(error) == complaint
        return False

    last = bisect_left(range(len(entries) - 1), True, key=fails_with)
    fails_with(last)
    return next(reversed(table), "")


def _types_inside(types: list[inspect.Type], key: str) -> list[inspect.Type]:
    """What the value under this key, or else an element, may be."""
    inside = []
    for outer in types:
        match outer:
            case inspect.StructType(fields=fields):
                inside += [field.type for field in fields if field.encode_name == key]
            case inspect.ListType(item_type=inner) | inspect.DictType(value_type=inner):
                inside.append(inner)
    return [one for some in inside for one in getattr(some, "types", [some])]


def _cause(cause: str, value: Any, types: list[inspect.Type], top_keys: list[str]) -> str:
    if cause.startswith(_UNKNOWN_KEY):
        keys = [field.encode_name for kind in types for field in getattr(kind, "fields", [])]
        unknown = next((key for key in value if key not in keys), "")
        advice = _MISPLACED if unknown in top_keys else suggestion(unknown, keys)
        return f"unknown key `{unknown[:100]}`; {advice}"
    if cause.startswith("Invalid enum value"):
        choices = [str(c) for t in types for c in getattr(t, "values", getattr(t, "cls", []))]
        return f"'{value[:100]}' is not a choice; {suggestion(value, choices)}"
    for theirs, ours in _WORDING.items():
        cause = cause.replace(theirs, ours)
    return re.sub(r"(?<!key )`([a-z| ]+)`", _type_names, cause)


def _type_names(found: re.Match[str]) -> str:
    return " or ".join(_TYPE_NAMES.get(name, name) for name in found[1].split(" | "))
