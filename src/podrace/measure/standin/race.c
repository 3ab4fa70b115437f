/* Starting a race, and running its frames. */

/* Call again whenever the course's gates or points change. Returns 0 if it has too many gates. */
FUNCTION int32_t start_up(void)
{
    fill_root_table();
    index_points();
    return index_gates();
}

/* For a car that is zero except for is_player, level and its stamps pointer, and is behind the lap line. */
FUNCTION void start_car(Car *car, const Vector *position, int32_t place)
{
    put_in_place(car, place);
    car->record.crossed_at = NONE;
    car->follower.run = *position;
    return_to_lap_end(car, position);
    if (!car->tracker.point)
        return;
    set_tracker(car, relocate(car->tracker.point, position, position));
    car->lane = choose_lane(car->tracker.link->lane->section, car->level);
}

FUNCTION void cross_gates(Car *car, const Move *move)
{
    static Crossing crossings[MAX_GATES];
    for (int32_t i = 0, count = find_crossings(move, crossings); i < count; i++)
        for (int32_t j = 0; j < crossings[i].chain->count; j++)
            run_event(car, &crossings[i].chain->events[j], move);
}

FUNCTION int32_t has_missed_gate(Car *car, const Vector *position)
{
    const int64_t margin = 50 * ONE, value = car->tracker.value;
    const Leg *leg = &course->legs[car->record.checkpoint];
    Point *point = car->tracker.point;
    if (!opaque(is_due_at_lap_line(&car->record)))
        return value < least(leg->lowest - margin, leg[1].highest) && !is_astray(point, position);
    int64_t into_lap = course->lap_length - value;
    if (opaque((into_lap > margin) & (into_lap < least(400 * ONE, course->lap_length >> 2))))
        return (car->record.lap == 0) | (value > course->legs[course->checkpoints].highest + margin);
    for (int32_t i = 0; i < course->lap_end_count; i++)
        if (course->lap_ends[i] == point) {
            Placing p;
            place_on_road(point, position, &p);
            return along_road(point, between(&point->position, position)) > least(greatest(value, 0), p.span) + margin;
        }
    return 0;
}

FUNCTION int32_t track_player(Car *car, const Vector *position, int32_t length)
{
    Record *record = &car->record;
    int32_t stepped = follow(car, position);
    if (record->wrong_way)
        record->wrong_way_time += length;
    if (has_missed_gate(car, position))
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
