/* A stand-in for the game: docs/rules.md in C, written from that page alone.
 * The parts form one translation unit, which pe.c and the benchmarks' native.c each include.
 * The build defines each MISTAKE_ macro: as 1 to plant it, and otherwise as 0. */
#include "platform.h"
#include "structures.h"

GLOBAL Course *course;
GLOBAL Car *cars;
GLOBAL Car **order;
GLOBAL int32_t car_count;
GLOBAL int32_t race_clock;
GLOBAL int32_t race_laps;
GLOBAL int32_t race_edition;
GLOBAL int32_t race_finishers;
GLOBAL int32_t race_running;

/* Each part uses only those before it. */
#include "arithmetic.c"
#include "gates.c"
#include "tracker.c"
#include "order.c"
#include "events.c"
#include "neighbours.c"
#include "road.c"
#include "follower.c"
#include "race.c"
