"""The tracks that the promises are tested on."""

from functools import cache

from podrace.library import load_track
from podrace.track.decode.decoder import decode_track
from podrace.workshop.builtin import BUILTIN_TRACKS

from helpers.roads import RoughRoad, roads_of
from helpers.rough_tracks import RoughTrack
from helpers.shared import GAME_TRACKS, SMALL, shared

TRACKS = [*GAME_TRACKS, SMALL, *BUILTIN_TRACKS]
ROUGH_COURSES = [
    *((f"rough/{name}.BL4", False) for name in ("STAIRS", "STAIRS2", "LEAP", "DROP", "WALLFLOR")),
    *(
        (f"rough/{name}.BL4", way)
        for name in ("TWOWAY", "CROSSING", "ONLINE")
        for way in (False, True)
    ),
]


@cache
def course_and_roads(name, reverse):
    track = load_track(name if name in BUILTIN_TRACKS else shared(name))
    course = track.course(reverse, "hard")
    return course, roads_of(track, course)


def generated_course_and_roads(seed):
    rough = RoughTrack(seed)
    track = decode_track(rough.file(), "rough", "rough")
    return track.course(), [RoughRoad(rough, track, track.course())]
