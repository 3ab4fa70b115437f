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

FUNCTION void back_round_fold(Car *car, const Vector *position)
{
    Point *behind = closer_behind(car->tracker.point, position);
    if (behind && find_fold(car->tracker.point, position))
        for (; behind; behind = closer_behind(behind, position))
            set_tracker(car, behind);
}

FUNCTION int32_t must_relocate(Point *point, const Vector *position, int32_t before)
{
    if (point->link->start->leaving_count > 1 || neighbour_count(point, AHEAD) > 1)
        return 1;
    Placing placing;
    place_on_road(point, position, &placing);
    if (gap(position->z, point->position.z) > HEIGHT_LIMIT || is_far(&placing))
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
    if (inner + outer != 0)
        return inner + outer;
    Offset step;
    step_beside(point, position, &step);
    return sign(level_dot(step, *displacement));
}

FUNCTION void go_against_path(Car *car, const Vector *position, const Offset *displacement)
{
    Offset step;
    Vector u;
    step_beside(car->tracker.point, position, &step);
    if (!MISTAKE_F6_HEIGHT_KEPT)
        step.z = 0; /* ODDITY F6 */
    normalise_offset(&step, &u);
    int64_t against = -((displacement->x * u.x + displacement->y * u.y + displacement->z * u.z) >> 16);
    int64_t total = car->follower.distance_against + greatest(against, 0);
    car->follower.distance_against = (int32_t)least(total, INT32_MAX);
    if (car->follower.distance_against > AGAINST_LIMIT)
        car->record.wrong_way = 1;
}

FUNCTION int32_t is_out_of_sight(Car *car, const Vector *position, const Offset *displacement)
{
    Point *point = car->tracker.point;
    if (opaque((car->record.wrong_way != 0) & (car->follower.runs_to_wait < RUNS_TO_WAIT))) {
        Placing placing;
        place_on_road(point, position, &placing);
        if (is_outside(&placing))
            return 1;
    }
    return level_dot(between(&point->position, position), *displacement) > 0 && closer_behind(point, position);
}

FUNCTION int32_t run_follower(Car *car, const Vector *position)
{
    Follower *follower = &car->follower;
    Vector from = follower->run;
    Offset displacement = between(&from, position);
    follower->run = *position;

    int32_t before = distance(&car->tracker.point->position, position);
    int32_t stepped = step_tracker(car, position);
    if (follower->runs_to_wait > 0) {
        follower->runs_to_wait--;
        if (!stepped)
            back_round_fold(car, position);
    } else if (must_relocate(car->tracker.point, position, before)) {
        set_tracker(car, relocate(car->tracker.point, position, &from));
        follower->runs_to_wait = RUNS_TO_WAIT;
    }

    int32_t verdict = count_votes(car->tracker.point, position, &displacement);
    if (verdict > 0 && !is_out_of_sight(car, position, &displacement)) {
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
