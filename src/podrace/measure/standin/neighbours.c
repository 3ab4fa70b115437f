/* A point's neighbours, and the fold search (F4). */

enum { AHEAD = 1, BEHIND = -1 };
enum { FOLD_STEPS = 4, FOLD_DISTANCE = 40 * 40 };

/* Counts those over the lap line too. */
FUNCTION int32_t neighbour_count(const Point *point, int32_t way)
{
    const Link *link = point->link;
    if (way == AHEAD)
        return point == last_point(link) ? link->end->leaving_count : 1;
    return point == link->points ? link->start->entering_count : 1;
}

/* Returns null for one that is over the lap line. */
FUNCTION Point *neighbour(Point *point, int32_t way, int32_t index)
{
    const Link *link = point->link;
    if (way == AHEAD) {
        Point *later = point == last_point(link) ? link->end->leaving[index]->points : point + 1;
        return crosses_line(point, later) ? NULL : later;
    }
    Point *earlier = point == link->points ? last_point(link->start->entering[index]) : point - 1;
    return crosses_line(earlier, point) ? NULL : earlier;
}

FUNCTION Point *nearest_neighbour(Point *point, int32_t way, const Vector *position)
{
    if (!point)
        return NULL;
    Nearest nearest = NO_NEAREST;
    for (int32_t i = 0, count = neighbour_count(point, way); i < count; i++) {
        Point *candidate = neighbour(point, way, i);
        if (candidate)
            offer(&nearest, candidate, position);
    }
    return nearest.point;
}

FUNCTION void path_step(const Point *from, const Point *to, Offset *step)
{
    if (opaque(!from | !to))
        step->x = step->y = step->z = 0;
    else
        *step = between(&from->position, &to->position);
}

FUNCTION void own_step(Point *point, const Vector *position, Offset *step)
{
    Point *ahead = nearest_neighbour(point, AHEAD, position);
    if (ahead)
        path_step(point, ahead, step);
    else
        path_step(nearest_neighbour(point, BEHIND, position), point, step);
}

FUNCTION int32_t folds_within(Point *point, int32_t way, int32_t steps, const Offset *own, const Vector *position)
{
    for (int32_t i = 0, count = neighbour_count(point, way); i < count; i++) {
        Point *reached = neighbour(point, way, i);
        if (!reached)
            continue;
        const Point *earlier = way == AHEAD ? point : reached, *later = way == AHEAD ? reached : point;
        if (distance(&reached->position, position) <= FOLD_DISTANCE &&
            level_dot(between(&earlier->position, &later->position), *own) < 0)
            return 1;
        if (steps > 1 && folds_within(reached, way, steps - 1, own, position))
            return 1;
    }
    return 0;
}

FUNCTION int32_t find_fold(Point *point, const Vector *position)
{
    Offset own;
    own_step(point, position, &own);
    return folds_within(point, AHEAD, FOLD_STEPS, &own, position) ||
           folds_within(point, BEHIND, FOLD_STEPS, &own, position);
}

FUNCTION Point *closer_behind(Point *point, const Vector *position)
{
    Point *behind = nearest_neighbour(point, BEHIND, position);
    return behind && distance(&behind->position, position) < distance(&point->position, position) ? behind : NULL;
}
