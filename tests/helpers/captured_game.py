"""A race as a game might hold it in memory, and the profile that describes that."""

from functools import cache

import numpy as np

from podrace.library import load_track
from podrace.sim.race import Race
from podrace.sim.settings import RaceSettings

from helpers.shared import SMALL, shared

BASE, WORDS, CARS = 0x3000_0000, 1024, 3
CARS_AT, RECORDS_AT, LINKS_AT, POINTS_AT = 16, 128, 512, 0x4000_0000  # the first three in words

# It copies one image of its memory from each line of its input, and exits when the input ends.
GAME = f"""
import ctypes, mmap, sys
if sys.platform == "win32":
    assert ctypes.windll.kernel32.VirtualAlloc({BASE}, {4 * WORDS}, 0x3000, 4) == {BASE}
else:
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_void_p
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    assert libc.mmap(ctypes.c_void_p({BASE}), {4 * WORDS}, 3, flags, -1, 0) == {BASE}
for line in sys.stdin:
    ctypes.memmove({BASE}, bytes.fromhex(line), {4 * WORDS})
    print(flush=True)
"""

PROFILE = f"""
name = "A test's game"
[globals]
clock = {BASE}
number_of_cars = {BASE + 4}
laps = {BASE + 8}
checkpoints = {BASE + 12}
cars = {{ address = {BASE + 16}, address_of = "car" }}
links = {{ address = {BASE + 20}, address_of = "link" }}
points = {{ address = {BASE + 24}, address_of = "point" }}
[structures.car]
rows = "cars"
size = 32
[structures.car.fields]
x = 0
y = 4
z = 8
row = {{ at = 12, to = "record" }}
lane = {{ at = 16, plus = 1, none = 0 }}
link = {{ at = 20, to = "link" }}
path_point = {{ at = 24, to = "point" }}
[structures.record]
rows = "cars"
size = 200
[structures.record.fields]
wrong_way = {{ at = 4, type = "u8", mask = 0x10 }}
place = 8
lap = 12
checkpoint = 16
crossed_at = 20
total = 24
stamps = {{ at = 28, count = 40 }}
from_x = 188
from_y = 192
from_z = 196
[structures.link]
rows = "links"
size = 4
fields.first_point = {{ to = "point" }}
[structures.point]
rows = "points"
size = 16
"""


def image_of(race):
    def address(word):
        return BASE + 4 * word

    words, (state, cars, _, stamps, *_) = np.zeros(WORDS, "<i4"), race.standings
    words[:4] = state[0].clock, CARS, race.laps, race.course.gates.checkpoints
    words[4:7] = address(CARS_AT), address(LINKS_AT), POINTS_AT
    firsts = race.course.paths.links["first_point"]
    words[LINKS_AT:][: len(firsts)] = POINTS_AT + 16 * firsts
    for number, (car, move) in enumerate(zip(cars, race.moves, strict=True)):
        own_record = RECORDS_AT + 64 * (CARS - number)  # not an array: only pointers find them
        tracker = car.lane + 1, address(LINKS_AT + car.link), POINTS_AT + 16 * car.path_point
        place = move.to_x, move.to_y, move.to_z
        words[CARS_AT + 8 * number :][:7] = *place, address(own_record), *tracker
        fields = 0, 0x0F, car.place, car.lap, car.checkpoint, car.crossed_at, car.total
        words[own_record:][: 7 + stamps.shape[1]] = *fields, *stamps[number]
        words[own_record + 47 :][:3] = move.from_x, move.from_y, move.from_z
    return words


@cache
def short_race():
    """One lap, eight times a second."""
    race = Race(load_track(shared(SMALL)), RaceSettings(laps=1, cars=CARS))
    race.images, race.states = [], []
    while not race.over:
        race.step(8)
        race.images.append(image_of(race))
        race.states.append(race.standings.cars.copy())
    return race
