"""Where podrace reads a track or a car otherwise than ubipod 0.11 does.

Other readers of the real files report these layouts. Each departure taken is noted for `check`.
"""

import builtins
import struct
from typing import Any

from ubipod import track as pod
from ubipod.car import Params
from ubipod.light import Light
from ubipod.pbdf import PbdfFormat, PbdfRelease
from ubipod.texture import TextureChapter

from podrace.files.bounded import BoundedReader, DamageError

LOST = "cannot be read, and is left out"
_ABSENT = "NEANT"
# Records with a word that ubipod holds to a list of values.
_WITH_CHOICES = {pod.CompetitorAttack: "manoeuvre", Light: "light", Params: "transmission"}
# The file's offsets lead past these, so that one can be lost alone.
_PARTS = {
    pod.TrackDirection: "a direction",
    pod.TrackDifficulty: "a set of race paths",
    pod.TrackConcurrent: "a list of drivers",
}


class PayloadReader(BoundedReader):
    """Stands in for PbdfReader, whose `offset` loses its place when it changes block."""

    def __init__(
        self, payload: bytes, key: int, offsets: list[int], layout: PbdfFormat, as_reported: bool
    ) -> None:
        super().__init__(bytearray(payload))
        self.key, self.format, self._offsets = key, layout, offsets
        self._as_reported = as_reported  # else the layout is ubipod's
        self._name = ""
        self.departures: list[builtins.str] = []  # from ubipod's layout
        self.unnamed: list[builtins.str] = []
        self.lost: list[builtins.str] = []
        self.in_step: list[bool] = []  # whether reading had arrived at each offset

    def offset(self, index: int) -> None:
        if index:
            self.in_step.append(self.position == self._offsets[index])
        self.position = self._offsets[index]

    def str(self) -> builtins.str:
        self._name = super().str()
        return self._name or (_EmptyName(self) if self._as_reported else "")

    def any(self, t: Any, *args: Any) -> Any:
        if t in _WITH_CHOICES:
            return self._with_any_choice(t)
        if t in _PARTS and self.format.release != PbdfRelease.ARCADE:
            try:
                return super().any(t, *args)
            except (struct.error, LookupError, ValueError):
                self.lost.append(f"{_PARTS[t]} {LOST}")
                return t()
        if self._as_reported:
            if t is pod.Track:
                t = _ReportedTrack
            elif t is pod.TextureAniFile and self._name.upper() in ("", _ABSENT):
                self.departures.append("an animation file with no name is taken to have no body")
                return t()
            elif t is TextureChapter and (self.format.type, self._name.upper()) == ("V", "GOURAUD"):
                self.departures.append("its texture set is GOURAUD, and is taken to have no pages")
                return t()
        return super().any(t, *args)

    def round_count_up(self) -> None:
        """ubipod halves the count of animation files, rounding down."""
        count = self.i32()
        self.position -= 4
        if count > 0 and count % 2:
            self.departures.append("its odd count of animation files is rounded up")
            struct.pack_into("<I", self.content, self.position, count + 1)

    def _with_any_choice(self, t: type) -> Any:
        """An unnamed value, the last word read, gives way to a named one that has no effect."""
        harmless = pod.CompetitorAttackType.EVENT if t is pod.CompetitorAttack else 1
        start = self.position
        while True:
            try:
                return super().any(t)
            except DamageError:
                raise
            except ValueError:
                self.unnamed.append(f"a {_WITH_CHOICES[t]} is of a kind that has no name")
                struct.pack_into("<i", self.content, self.position - 4, harmless)
                self.position = start


class _EmptyName(str):
    """ubipod asks for a name in capitals only to see whether its section is absent."""

    reader: PayloadReader

    def __new__(cls, reader: PayloadReader) -> "_EmptyName":
        name = super().__new__(cls)
        name.reader = reader
        return name

    def upper(self) -> str:
        self.reader.departures.append("a section with an empty name is taken to be absent")
        return _ABSENT

    def __reduce__(self) -> tuple[type[str], tuple[()]]:
        return str, ()


class _ReportedWorld(pod.World):
    def read_part2(self, read: Any) -> None:
        super().read_part2(read)
        read.round_count_up()


class _ReportedTrack(pod.Track):
    def read(self, read: Any) -> None:
        self.world = _ReportedWorld()
        super().read(read)
