/* Starting a race, and running its frames. */

/* Call again whenever the course's gates or points change. Returns 0 if it has too many gates. */
FUNCTION int32_t start_up(void)
{
    fill_root_table();
    index_points();
    return index_gates();
}

/* For a car that is zero except for is_player, level and its stamps pointer. */
FUNCTION void start_car(Car *car, const Vector *position, int32_t place)
{
    put_in_place(car, place);
    car->record.crossed_at = NONE;
    car->follower.run = *position;
    return_to_lap_end(car, position);
    if (!car->tracker.point)
        return;
    set_tracker(car, relocate(car->tracker.point, position));
    car->lane = choose_lane(car->tracker.link->lane->section, car->level);
}

FUNCTION void cross_gates(Car *car, const Move *move)
{
    static Crossing crossings[MAX_GATES];
    for (int32_t i = 0, count = find_crossings(move, crossings); i < count; i++)
        for (int32_t j = 0; j < crossings[i].chain->count; j++)
            run_event(car, &crossings[i].chain->events[j], move);
}

FUNCTION int32_t track_player(Car *car, const Vector *position, int32_t length)
{
    Record *record = &car->record;
    int32_t stepped = follow(car, position);
    if (record->wrong_way)
        record->wrong_way_time += length;
    if (record->lap > 0 && car->tracker.value < (int64_t)course->legs[record->checkpoint].lowest - 50 * ONE &&
        !is_astray(car->tracker.point, position))
        record->missed_checkpoint = 1;
    return stepped;
}

FUNCTION void move_car(Car *car, const Move *move, int32_t length)
{
    cross_gates(car, move);
    if (!car->tracker.point)
        return;
    if (car->record.finished)
        step_tracker(car, &move->to);
    else if (car->is_player ? track_player(car, &move->to, length) : step_tracker(car, &move->to))
        scan(car);
}

FUNCTION void run_frame(const Move *moves, int32_t length)
{
    for (int32_t i = 0; i < car_count; i++)
        move_car(&cars[i], &moves[i], length);
    race_clock += length;
}

FUNCTION void run_frames(const Move *moves, const int32_t *lengths, int32_t frames)
{
    for (int32_t i = 0; i < frames; i++, moves += car_count)
        run_frame(moves, lengths[i]);
}
