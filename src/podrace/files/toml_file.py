"""Reads TOML into checked tables, and says in a TOML writer's words what does not fit."""

import difflib
import re
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from podrace.files.kinds import MEGABYTE, file_content
from podrace.support.errors import InputError

# The TOML parser's time and memory grow with the square of a dotted key's parts.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){32}""")
_MOST_FAULTS = 50
_MISPLACED = "it belongs at the top of the file, above any line in [ ] or [[ ]]"
# By the name of a Python type, or of pydantic's fault for a value that is not of it.
_TYPE_NAMES = {
    **dict.fromkeys(("dict", "model"), "a table in { }"),
    **dict.fromkeys(("list", "tuple"), "a list in [ ]"),
    **dict.fromkeys(("str", "string"), "text in quotes"),
    "float": "a number",
    "int": "a whole number",
    "bool": "true or false",
}


class TomlTable(BaseModel):
    """Nothing is converted, so a tuple or an enum needs `Strict(False)`."""

    model_config = ConfigDict(
        strict=True, allow_inf_nan=False, validate_by_name=True, defer_build=True
    )

    @classmethod
    def known_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any, info: ValidationInfo) -> Any:
        keys = cls.known_keys()
        for key in table if info.context and isinstance(table, dict) else ():
            if key not in keys:
                advice = _MISPLACED if key in (info.context or ()) else suggestion(key, keys)
                raise ValueError(f"unknown key `{key[:100]}`; {advice}")
        return table


Shape = TypeVar("Shape", bound=TomlTable)


def toml_text(path: Path) -> str:
    return file_content(path, MEGABYTE).decode("utf-8-sig", errors="replace")


def parse_toml(text: str, shape: type[Shape], source: str) -> Shape:
    if "\0" in text:
        raise InputError(source, "is not UTF-8 text")
    if _LONG_KEY.search(text):
        raise InputError(source, "has a key of over 32 parts")
    try:
        document = tomllib.loads(text)
        return shape.model_validate(document, context=shape.known_keys())
    except RecursionError:
        raise InputError(source, "is nested too deeply") from None
    except ValidationError as error:
        faults = list(dict.fromkeys(_each_explained(error.errors(include_url=False), document)))
        if len(faults) == 1:
            raise InputError(source, faults[0]) from error
        more = " or more" * (error.error_count() > _MOST_FAULTS)
        raise InputError(source, f"has {len(faults)} faults{more}", faults) from error
    except ValueError as error:
        raise InputError(source, f"is not valid TOML: {error}") from error


def suggestion(name: str, known: Collection[str]) -> str:
    near = difflib.get_close_matches(name[:100].lower(), known, 1)
    return f"did you mean '{near[0]}'?" if near else f"there are: {', '.join(known)}"


def _each_explained(faults: list[ErrorDetails], document: Any) -> Iterator[str]:
    faults = faults[:_MOST_FAULTS]
    while faults:
        yield _explained(faults, document)
        first, *faults = faults
        if first["type"] != "missing":
            place = _place(first, document)
            faults = [fault for fault in faults if _place(fault, document)[: len(place)] != place]


def _explained(faults: list[ErrorDetails], document: Any) -> str:
    """The first fault. A value that may be of several types has one for each."""
    placed = [(_place(fault, document), fault) for fault in faults]
    place, wanted = placed[0][0], []
    for own, fault in placed:
        if own[: len(place)] == place:
            if len(own) > len(place) or not fault["type"].endswith("_type"):
                return _at(own, _cause(fault))
            wanted.append(_TYPE_NAMES[fault["type"].removesuffix("_type")])
    found = _TYPE_NAMES.get(type(faults[0]["input"]).__name__, "a date or a time")
    if wanted == [_TYPE_NAMES["int"]] and found == _TYPE_NAMES["float"]:
        return _at(place, "expected a whole number, with no decimal point")
    return _at(place, f"expected {' or '.join(wanted)}, not {found}")


def _place(fault: ErrorDetails, value: Any) -> list[str]:
    """Counting from 1, and without the steps that only name one of several types."""
    place: list[str] = []
    for step in fault["loc"]:
        if isinstance(value, list) and isinstance(step, int) and step < len(value):
            place, value = [*place, f" {step + 1}"], value[step]
        elif isinstance(value, dict) and step in value:
            place, value = [*place, f", {str(step)[:100]}"], value[step]
    return place


def _at(place: list[str], cause: str) -> str:
    return f"{''.join(place)[2:]}: {cause}" if place else cause


def _cause(fault: ErrorDetails) -> str:
    last, context = fault["loc"][-1:], fault.get("ctx", {})
    match fault["type"]:
        case "value_error":
            return str(context["error"])
        case "missing":
            return f"missing key `{last[0]}`" if isinstance(last[0], str) else "too few numbers"
        case "literal_error" | "enum":
            given, choices = str(fault["input"]), re.findall("'(.*?)'", context["expected"])
            return f"'{given[:100]}' is not a choice; {suggestion(given, choices)}"
        case kind if kind.endswith("_type"):
            return _explained([{**fault, "loc": ()}], None)
    return fault["msg"].replace("Input should", "should").replace(" after validation", "")
