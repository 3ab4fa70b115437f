/* The player's follower (F1 to F8). */

enum {
    RUN_UNITS = 10 + MISTAKE_F1_LIMIT,
    HEIGHT_LIMIT = (8 + MISTAKE_F2_LIMIT) * ONE,
    RUNS_TO_WAIT = 6 + MISTAKE_F3_LIMIT,
    AGAINST_LIMIT = (30 + MISTAKE_F6_LIMIT) * ONE,
};

/* Volatile, or the compiler would prove the test dead and remove it. */
GLOBAL const volatile double dead_condition_limit = 2500 * 0x1p32;

/* ODDITY F8: two 32-bit distances can never differ by this much. */
FUNCTION int32_t dead_condition(int32_t before, int32_t now)
{
    if ((Real)magnitude((int64_t)before - now) > dead_condition_limit) {
        __asm__ volatile(""); /* keeps this a jump, for a branch report to find */
        return 1;
    }
    return 0;
}

FUNCTION void walk_back(Car *car, const Vector *position)
{
    for (int32_t steps = 0;; steps++) {
        Point *point = car->tracker.point, *behind = nearest_neighbour(point, BEHIND, position);
        if (!behind)
            return;
        int32_t closer = distance(&behind->position, position) < distance(&point->position, position);
        if (!opaque(closer & (steps < MAX_STEPS)))
            return;
        set_tracker(car, behind);
    }
}

FUNCTION int32_t must_relocate(const Point *point, const Vector *position, int32_t before)
{
    if (point->link->start->leaving_count > 1 || point->link->end->entering_count > 1) {
        Placing placing;
        place_on_road(point, position, &placing);
        if (placing.outside > placing.along >> 1)
            return 1;
    }
    if (gap(position->z, point->position.z) > HEIGHT_LIMIT || is_astray(point, position))
        return 1;
    return dead_condition(before, distance(&point->position, position));
}

FUNCTION int32_t vote(const Point *from, const Point *to, const Offset *displacement)
{
    Offset step;
    path_step(from, to, &step);
    return sign(level_dot(step, *displacement));
}

FUNCTION int32_t count_votes(Point *point, const Vector *position, const Offset *displacement)
{
    Point *behind = nearest_neighbour(point, BEHIND, position);
    Point *ahead = nearest_neighbour(point, AHEAD, position);
    int32_t inner = vote(behind, point, displacement) + vote(point, ahead, displacement);
    int32_t outer = vote(nearest_neighbour(behind, BEHIND, position), behind, displacement) +
                    vote(ahead, nearest_neighbour(ahead, AHEAD, position), displacement);
    if (inner + outer == 0 && find_fold(point, position))
        return inner;
    return inner + outer;
}

FUNCTION void go_against_path(Car *car, const Vector *position, const Offset *displacement)
{
    Offset step;
    Vector u;
    own_step(car->tracker.point, position, &step);
    if (!MISTAKE_F6_HEIGHT_KEPT)
        step.z = 0; /* ODDITY F6 */
    normalise_offset(&step, &u);
    int64_t against = -((displacement->x * u.x + displacement->y * u.y + displacement->z * u.z) >> 16);
    int64_t total = car->follower.distance_against + greatest(against, 0);
    car->follower.distance_against = (int32_t)least(total, INT32_MAX);
    if (car->follower.distance_against > AGAINST_LIMIT)
        car->record.wrong_way = 1;
}

FUNCTION int32_t run_follower(Car *car, const Vector *position)
{
    Follower *follower = &car->follower;
    Offset displacement = between(&follower->run, position);
    follower->run = *position;

    int32_t before = distance(&car->tracker.point->position, position);
    int32_t stepped = step_tracker(car, position);
    if (!stepped)
        walk_back(car, position);

    if (follower->runs_to_wait > 0) {
        follower->runs_to_wait--;
    } else if (must_relocate(car->tracker.point, position, before)) {
        set_tracker(car, relocate(car->tracker.point, position));
        follower->runs_to_wait = RUNS_TO_WAIT;
    }

    int32_t verdict = count_votes(car->tracker.point, position, &displacement);
    if (verdict > 0) {
        follower->distance_against = 0;
        car->record.wrong_way = 0;
    } else if (verdict < 0) {
        go_against_path(car, position, &displacement);
    }
    return stepped;
}

/* Returns whether the tracker stepped. */
FUNCTION int32_t follow(Car *car, const Vector *position)
{
    if (!race_running)
        return 0;
    int32_t stepped = 0;
    if (distance(&car->follower.run, position) >= RUN_UNITS * RUN_UNITS)
        stepped = run_follower(car, position);
    car->record.wrong_way_frames += car->record.wrong_way != 0;
    return stepped;
}
