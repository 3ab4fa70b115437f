"""Best laps and totals, as best-times.json holds them, and the ghost of each best lone run."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct
from msgspec.structs import replace

from podrace.game.recordings import SUFFIX, copy_recording
from podrace.replay.versions import PHYSICS_VERSION
from podrace.support.document import Document
from podrace.support.fixed import LARGEST
from podrace.support.folders import data_folder
from podrace.track.choices import Damage
from podrace.track.model import Track
from podrace.workshop.builtin import ROAD_DIGESTS

VERSION = 2  # which added drivers and top tens
TOP = 10
ONE_LAP, RACE, TIME_ATTACK, ELIMINATION = "lap", "race", "time attack", "elimination"


class Time(Struct, frozen=True):
    ticks: Annotated[int, Meta(ge=1, le=LARGEST)]  # 16.16 seconds
    car: str
    date: str
    ghost: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\.[a-z]{1,16}\Z")] | None = None
    driver: str = "Player"


class TrackTimes(Struct):
    name: str
    times: dict[str, Time] = {}
    top_tens: dict[str, list[Time]] = {}

    def top_ten(self, key: str) -> list[Time]:
        """A best time from before there were top tens begins one."""
        return self.top_tens.get(key, [self.times[key]] if key in self.times else [])[:TOP]


class AllTimes(Struct):
    tracks: dict[str, TrackTimes] = {}  # by digest, so that an altered track starts afresh

    def of(self, contest: "Contest") -> TrackTimes:
        return self.tracks.setdefault(contest.track_digest, TrackTimes(contest.track_name))


class Contest(NamedTuple):
    """What a time is the best of."""

    track_digest: str
    track_name: str
    reverse: bool
    event: str  # ONE_LAP, or a kind of race and its laps
    physics: int = PHYSICS_VERSION  # times under one version never beat those under another
    damage: Damage = Damage.SECTOR  # nor do those of a car that is harmed less

    @property
    def key(self) -> str:
        """Release 0.1.0 had the first physics, and named neither those nor the damage."""
        key = f"{'reverse' if self.reverse else 'forward'} {self.event}"
        if self.physics == 1:
            return key
        damage = "" if self.damage is Damage.SECTOR else f", damage {self.damage}"
        return f"{key}{damage}, physics {self.physics}"


def lap_contest(track: Track, reverse: bool, damage: Damage = Damage.SECTOR) -> Contest:
    digest = ROAD_DIGESTS.get(track.source, track.digest)
    return Contest(digest, track.name, reverse, ONE_LAP, damage=damage)


class BestTimes:
    def __init__(self) -> None:
        self._document = Document(data_folder() / "best-times.json", AllTimes, VERSION)
        self._ghosts = data_folder() / "ghosts"
        self._uncopied: dict[str, Path] = {}  # ghosts that are still only a race's recording
        self._beaten_ghosts: set[str] = set()

    def best(self, contest: Contest) -> Time | None:
        track = self._document.content.tracks.get(contest.track_digest)
        return track.times.get(contest.key) if track else None

    def top_ten(self, contest: Contest) -> list[Time]:
        track = self._document.content.tracks.get(contest.track_digest)
        return track.top_ten(contest.key) if track else []

    def enter(self, contest: Contest, time: Time) -> int | None:
        """Its place in the top ten, if it has one. A tie goes to the earlier."""
        place = 1 + sum(held.ticks <= time.ticks for held in self.top_ten(contest))
        if place > TOP:
            return None

        def add(everything: AllTimes) -> None:
            track = everything.of(contest)
            entries = [*track.top_ten(contest.key), time]
            track.top_tens[contest.key] = sorted(entries, key=lambda each: each.ticks)[:TOP]

        self._document.change(add)
        return place

    def older_best(self, contest: Contest) -> Time | None:
        """The best under the latest of the earlier physics that has one."""
        earlier = (contest._replace(physics=each) for each in range(contest.physics - 1, 0, -1))
        return next(filter(None, map(self.best, earlier)), None)

    def ghost(self, contest: Contest) -> Path | None:
        """One from older physics serves until there is a run under these."""
        best = self.best(contest) or self.older_best(contest)
        if best is None or best.ghost is None:
            return None
        return self._uncopied.get(best.ghost, self._ghosts / best.ghost)

    def offer(self, contest: Contest, time: Time, recording: Path | None = None) -> bool:
        """Whether it is a new best. If so it is kept, with the recording as its ghost."""
        best = self.best(contest)
        if best and best.ticks <= time.ticks:
            return False
        if recording:
            name = secrets.token_hex(8) + SUFFIX
            self._uncopied[name] = recording
            time = replace(time, ghost=name)
        self._document.change(lambda everything: self._keep_better(everything, contest, time))
        return True

    def save(self) -> None:
        """What cannot be written now is tried again the next time."""
        for name, recording in list(self._uncopied.items()):
            if copy_recording(recording, self._ghosts / name):
                del self._uncopied[name]
        if not self._document.save():
            return
        tracks = self._document.content.tracks.values()
        wanted = {time.ghost for track in tracks for time in track.times.values()}
        for name in self._beaten_ghosts - wanted:
            with suppress(OSError):
                (self._ghosts / name).unlink()
        self._beaten_ghosts.clear()

    def _keep_better(self, everything: AllTimes, contest: Contest, time: Time) -> None:
        track = everything.of(contest)
        held = track.times.get(contest.key, time)
        track.times[contest.key], beaten = sorted((held, time), key=lambda each: each.ticks)
        if beaten.ghost:
            self._beaten_ghosts.add(beaten.ghost)
