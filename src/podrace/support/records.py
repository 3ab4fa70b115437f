"""Structured arrays declared as classes, so that compiled and plain code both say `car.lap`.

Every field is 64 bits wide. Narrower NumPy scalars would overflow in plain Python where Numba
widens them, and the two would disagree.
"""

import typing
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Self, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

Row = TypeVar("Row")

if TYPE_CHECKING:
    from collections.abc import Iterator

    class Table(np.ndarray[Any, np.dtype[Any]], Generic[Row]):
        @overload  # type: ignore[override]
        def __getitem__(self, key: int | np.integer[Any]) -> Row: ...
        @overload
        def __getitem__(self, key: str | list[str]) -> NDArray[Any]: ...
        @overload
        def __getitem__(self, key: slice | NDArray[Any] | list[int]) -> "Table[Row]": ...
        def __getitem__(self, key: Any) -> Any: ...
        def __iter__(self) -> Iterator[Row]: ...  # type: ignore[override]

else:

    class Table(Generic[Row]):
        """For annotations: a NumPy array of one kind of `Record`."""


class Record:
    """Declares a row type. Fields are `int`, `float` or `Annotated[Ints | Floats, length]`."""

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls) -> None:
        hints = typing.get_type_hints(cls, include_extras=True)
        del hints["dtype"]
        if taken := [name for name in hints if hasattr(np.record, name)]:
            raise TypeError(f"{cls.__name__}: NumPy's own attributes would hide {taken}")
        fields = [(name, _field_type(hint)) for name, hint in hints.items()]
        cls.dtype = np.dtype((np.record, fields), align=True)

    @classmethod
    def table(cls, rows: int | tuple[int, ...], **columns: Any) -> Table[Self]:
        """A table of zeros, but for the columns given."""
        table = np.zeros(rows, cls.dtype)
        for name, column in columns.items():
            table[name] = column
        return cast("Table[Self]", table)


def _field_type(hint: Any) -> Any:
    if typing.get_origin(hint) is Annotated:
        array, length = typing.get_args(hint)
        return ({Ints: "<i8", Floats: "<f8"}[array], length)
    return {int: "<i8", float: "<f8"}[hint]
