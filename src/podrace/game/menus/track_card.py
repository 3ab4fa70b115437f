"""A track's map, length and best times."""

from typing import TYPE_CHECKING

import moderngl

from podrace.files.media import Picture
from podrace.game.catalogue import LoadedTrack
from podrace.game.hud.canvas import AMBER, GREY, ITALIC, RED, WHITE
from podrace.game.hud.track_map import LARGEST, TrackMap
from podrace.game.menus import style
from podrace.game.racing.plan import Plan
from podrace.game.scene.camera import Viewport
from podrace.rules.clock import format_time
from podrace.support.fixed import ONE
from podrace.track.course import Course
from podrace.track.model import Track

if TYPE_CHECKING:
    from podrace.game.app import App

_TOP, _HEIGHT = 32, 290
_PADDING = 20
_MAP_HEIGHT = 172


class TrackCard:
    def __init__(self, app: "App") -> None:
        self._app = app
        self._map: tuple[Course, TrackMap] | None = None
        self._picture: tuple[Picture, moderngl.Texture] | None = None

    def draw(self, viewport: Viewport, plan: Plan) -> None:
        canvas, venue = self._app.canvas, self._app.venue
        left, width = style.card(canvas, _TOP, _HEIGHT) + _PADDING, style.CARD_WIDTH - 2 * _PADDING
        name = self._app.library.label(plan.choices.track)
        canvas.text(name.upper(), left, _TOP + 28, 22, slant=ITALIC, fit=width)
        if venue is None:
            canvas.text("Loading", left + width / 2, _TOP + _HEIGHT / 2, 15, GREY, "centre")
        elif refusal := self._app.refusal:
            style.paragraph(canvas, refusal[:400], left, _TOP + 70, width, RED)
        elif isinstance(venue, LoadedTrack):
            self._draw_facts(venue.track, plan, left, width)
            if venue.map is None:
                self._draw_map(viewport, venue.track, plan, left, width)
            else:
                self._draw_picture(venue.map, left, width)

    def release(self) -> None:
        if self._map:
            self._map[1].release()
        if self._picture:
            self._picture[1].release()
        self._map = self._picture = None

    def _draw_picture(self, picture: Picture, left: float, width: float) -> None:
        canvas = self._app.canvas
        if self._picture is None or self._picture[0] is not picture:
            self.release()
            self._picture = picture, canvas.load_image(picture)
        style.picture(canvas, self._picture[1], left, _TOP + 52, width, _MAP_HEIGHT)

    def _draw_facts(self, track: Track, plan: Plan, left: float, width: float) -> None:
        canvas, times, laps = self._app.canvas, self._app.best_times, plan.laps(track)
        length = track.course(plan.choices.reverse, plan.choices.difficulty).paths.lap_length
        contests = {
            "BEST LAP": plan.lap_contest(track),
            f"BEST {laps}-LAP TOTAL": plan.total_contest(track),
        }
        facts = {"LENGTH": (f"{length / ONE / 1000:.1f} km" if length > 0 else None, "")}
        for label, contest in contests.items():
            best, older = times.best(contest), times.older_best(contest)
            note = f"{format_time(older.ticks)} older physics" if older else ""
            facts[label] = format_time(best.ticks) if best else None, note
        bottom = _TOP + _HEIGHT - (8 if any(note for _, note in facts.values()) else 0)
        for column, (label, (fact, note)) in enumerate(facts.items()):
            x = left + (0, 0.24, 0.63)[column] * width
            canvas.text(label, x, bottom - 48, 10, GREY)
            ink = style.DIM if fact is None else AMBER if column else WHITE
            canvas.text(
                fact or "-", x, bottom - 27, 20, ink, fit=width * (0.36 if column else 0.22)
            )
            canvas.text(note, x, bottom - 7, 10, GREY, fit=width * 0.37)

    def _draw_map(
        self, viewport: Viewport, track: Track, plan: Plan, left: float, width: float
    ) -> None:
        """The race display's map, enlarged by drawing it in a viewport of its own."""
        canvas = self._app.canvas
        course = track.course(plan.choices.reverse, plan.choices.difficulty)
        if self._map is None or self._map[0] is not course:
            self.release()
            self._map = course, TrackMap(canvas, track, course)
        track_map = self._map[1]
        area = left, _TOP + 52, width, _MAP_HEIGHT
        canvas.end()
        canvas.begin(style.part_of(viewport, *area), (LARGEST[0], track_map.size[1]))
        across, down = track_map.size
        track_map.draw((canvas.width - across) / 2, (canvas.height - down) / 2)
        canvas.end()
        canvas.begin(viewport, style.LEAST_AREA)
