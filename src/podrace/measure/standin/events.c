/* What crossing a gate does: lanes (P6, P7), laps and checkpoints (G2 to G7). */

enum { LANE_DISABLED = 0x80, LANE_TYPE = 15, FIRST_SPECIAL_TYPE = 4, LAST_SPECIAL_TYPE = 6 };

FUNCTION Lane *choose_lane(const Section *section, int32_t level)
{
    Lane *best = NULL;
    int64_t best_gap = INT64_MAX;
    for (int32_t i = 0; i < section->lane_count; i++) {
        Lane *lane = &section->lanes[i];
        uint32_t type = lane->constraint & LANE_TYPE;
        int32_t special = (type >= FIRST_SPECIAL_TYPE) & (type <= LAST_SPECIAL_TYPE);
        if (opaque(!lane->entry | ((lane->constraint & LANE_DISABLED) != 0) | special))
            continue;
        if (gap(lane->level, level) < best_gap) {
            best = lane;
            best_gap = gap(lane->level, level);
        }
    }
    return best;
}

FUNCTION Point *nearest_entry(const Section *section, const Vector *position)
{
    Nearest nearest = NO_NEAREST;
    for (int32_t i = 0; i < section->lane_count; i++)
        if (section->lanes[i].entry)
            offer(&nearest, section->lanes[i].entry, position);
    return nearest.point;
}

FUNCTION Lane *lane_for_move(const Section *section, int32_t level, const Move *move)
{
    if (move->wanted_lane != NONE) {
        Lane *wanted = &course->lanes[move->wanted_lane];
        if (opaque((wanted->section == section) & (wanted->entry != NULL)))
            return wanted;
    }
    return choose_lane(section, level);
}

FUNCTION void enter_section(Car *car, const Section *section, const Move *move)
{
    Point *entry = NULL;
    Lane *lane = lane_for_move(section, car->level, move);
    if (lane) {
        car->lane = lane;
        entry = lane->entry;
    }
    if (car->is_player)
        entry = nearest_entry(section, &move->to);
    if (entry)
        set_tracker(car, entry);
}

INLINE int32_t *stamp_of(const Record *record, int32_t lap, int32_t checkpoint)
{
    return &record->stamps[(lap - 1) * (course->checkpoints + 1) + checkpoint];
}

FUNCTION void update_best_lap(Record *record)
{
    int64_t best = INT32_MAX, began = 0;
    for (int32_t lap = 1; lap < record->lap; lap++) {
        int64_t ended = *stamp_of(record, lap, course->checkpoints);
        best = least(best, ended - began);
        began = ended;
    }
    record->best_lap = record->lap > 1 ? (int32_t)best : 0;
}

FUNCTION void cross_lap_line(Record *record)
{
    if (record->lap > 0) {
        if (record->checkpoint < course->checkpoints) {
            record->missed_checkpoint = 1;
            return;
        }
        *stamp_of(record, record->lap, record->checkpoint) = race_clock;
    }
    record->lap++;
    record->checkpoint = record->missed_checkpoint = 0;
    update_best_lap(record);
    if (record->lap > race_laps) {
        record->finished = 1;
        record->total = race_clock;
        record->wrong_way = 0;
        race_finishers++;
    }
}

/* Number 0 is a checkpoint whose place in the lap is unknown: it stands for any. */
INLINE int32_t is_checkpoint(int32_t number, int32_t wanted) { return opaque((number == wanted) | (number == 0)); }

INLINE int32_t is_due_at_lap_line(const Record *record)
{
    return (record->lap == 0) | (record->checkpoint == course->checkpoints);
}

FUNCTION void cross_checkpoint(Record *record, int32_t number)
{
    record->missed_checkpoint |= (number == 1) & (course->checkpoints > 1) & is_due_at_lap_line(record);
    if (record->lap <= 0)
        return;
    if (record->checkpoint < course->checkpoints && is_checkpoint(number, record->checkpoint + 1)) {
        *stamp_of(record, record->lap, record->checkpoint) = race_clock;
        record->checkpoint++;
        record->missed_checkpoint = 0;
    } else if (number > record->checkpoint + 1) {
        record->missed_checkpoint = 1;
    }
}

FUNCTION void undo_lap_line(Record *record)
{
    if (record->lap <= 0 || record->checkpoint != 0)
        return;
    record->lap--;
    record->checkpoint = record->lap > 0 ? course->checkpoints : 0;
    update_best_lap(record);
}

FUNCTION void undo_checkpoint(Record *record, int32_t number)
{
    if (record->lap > 0 && record->checkpoint > 0 && is_checkpoint(number, record->checkpoint))
        record->checkpoint--;
}

FUNCTION void run_event(Car *car, const Event *event, const Move *move)
{
    Record *record = &car->record;
    if (event->action == NEW_SECTION) {
        enter_section(car, &course->sections[event->number], move);
        return;
    }
    if (event->action == LAP_LINE_BACKWARDS)
        return_to_lap_end(car, &move->to);
    if (record->finished)
        return;
    record->crossed_at = race_clock;
    if (event->action == LAP_LINE) {
        cross_lap_line(record);
        reorder_forwards(car);
    } else if (event->action == CHECKPOINT) {
        cross_checkpoint(record, event->number);
        reorder_forwards(car);
    } else if (event->action == LAP_LINE_BACKWARDS) {
        undo_lap_line(record);
        reorder_backwards(car);
    } else {
        undo_checkpoint(record, event->number);
        reorder_backwards(car);
    }
}
