"""The lane choice (P7) as a port: podrace measure --set lane --port "python lane_port.py" """

import json
import sys

DISABLED, TYPE, SPECIAL_TYPES = 0x80, 15, (4, 5, 6)


def choose_lane(course, section, level):
    first = course["sections.first_lane"][section]
    allowed = [
        lane
        for lane in range(first, first + course["sections.lane_count"][section])
        if course["lanes.entry"][lane] != -1
        and not course["lanes.constraint"][lane] & DISABLED
        and course["lanes.constraint"][lane] & TYPE not in SPECIAL_TYPES
    ]
    return min(allowed, key=lambda lane: abs(course["lanes.level"][lane] - level), default=-1)


for line in map(json.loads, sys.stdin):
    if "course" in line:
        course = line["course"]
    elif "case" in line and line.get("function", line["set"]) == "lane":
        inputs = line["inputs"]
        lane = choose_lane(course, inputs.get("section", 0), inputs.get("level", 0))
        print(json.dumps({"lane": lane}))
    elif "case" in line:
        print("{}")
