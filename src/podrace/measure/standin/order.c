/* The order of the cars: at gates (G6) and between them (O1 to O5). */

INLINE Car *car_in(int32_t place) { return order[place - 1]; }

INLINE void put_in_place(Car *car, int32_t place)
{
    order[place - 1] = car;
    car->record.place = place;
}

INLINE int64_t progress(const Car *car) { return car->record.lap * (INT64_C(1) << 32) + car->record.checkpoint; }

FUNCTION void reorder_forwards(Car *car)
{
    int32_t best = car->record.place;
    for (int32_t place = best - 1; place >= 1; place--)
        best = progress(car) > progress(car_in(place)) ? place : best;
    for (int32_t place = car->record.place; place > best; place--)
        put_in_place(car_in(place - 1), place);
    put_in_place(car, best);
}

FUNCTION void reorder_backwards(Car *car)
{
    int32_t worst = car->record.place;
    for (int32_t place = worst + 1; place <= car_count; place++)
        worst = progress(car_in(place)) > progress(car) ? place : worst;
    for (int32_t place = car->record.place; place < worst; place++)
        put_in_place(car_in(place + 1), place);
    put_in_place(car, worst);
}

FUNCTION void scan(Car *car)
{
    int32_t value = car->tracker.value, first = car->record.place - 1;
    for (int32_t place = first; place >= 1; place--) {
        Car *other = car_in(place);
        int32_t checkpoint_counts = place == first || MISTAKE_O4_FIXED; /* ODDITY O4 */
        int32_t is_level = !checkpoint_counts || other->record.checkpoint == car->record.checkpoint;
        if (other->record.lap == car->record.lap && is_level && value < other->tracker.value) {
            put_in_place(other, car->record.place);
            put_in_place(car, place);
        } else if (MISTAKE_O3_FIXED) {
            return; /* ODDITY O3: the real scan goes on */
        }
    }
}
