"""Takes a function that podrace does not know from its address to a full match."""

import math
from pathlib import Path

import podrace

PROFILE = Path(__file__).with_name("nearest_entry.toml")
ONE = 65536


def entries(course, section):
    first = course["sections.first_lane"][section]
    lanes = range(first, first + course["sections.lane_count"][section])
    return [course["lanes.entry"][lane] for lane in lanes if course["lanes.entry"][lane] != -1]


def offset(course, point, case):
    return [course[f"points.{axis}"][point] - case[axis] for axis in "xyz"]


def cases(course, rng):
    """A car within 20 units of where some lane enters a section."""
    section = rng.randrange(len(course["sections.first_lane"]))
    point = rng.choice(entries(course, section) or [0])
    near = {a: course[f"points.{a}"][point] + rng.randint(-20 * ONE, 20 * ONE) for a in "xyz"}
    yield {"section": section, **near}


def first_guess(course, case):
    def distance(point):
        return math.hypot(*offset(course, point, case))

    return min(entries(course, case["section"]), key=distance, default=-1)


def second_guess(course, case):
    """The disassembly shifts each part before it squares it, and the sum after."""

    def distance(point):
        return sum((abs(part) >> 8) ** 2 for part in offset(course, point, case)) >> 16

    return min(entries(course, case["section"]), key=distance, default=-1)


if __name__ == "__main__":
    print("1. With no version, it records the answers, and shows what the function reads.\n")
    print(podrace.measure_function(PROFILE, "nearest_entry", cases, watch=["lane", "point"]))
    print("\n2. A first version is nearly right.\n")
    print(podrace.measure_function(PROFILE, "nearest_entry", cases, first_guess))
    print("\n3. The second matches.\n")
    result = podrace.measure_function(PROFILE, "nearest_entry", cases, second_guess, count=5000)
    print(result)
    raise SystemExit(not result.agrees)
