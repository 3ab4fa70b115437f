/* Stepping a tracker along the race paths (P3 to P6). */

/* The nearest of the points offered so far. */
typedef struct {
    Point *point;
    uint32_t distance;
} Nearest;

#define NO_NEAREST {NULL, UINT32_MAX} /* further than a saturated distance */

INLINE void offer(Nearest *nearest, Point *point, const Vector *position)
{
    uint32_t d = (uint32_t)distance(&point->position, position);
    nearest->point = d < nearest->distance ? point : nearest->point;
    nearest->distance = d < nearest->distance ? d : nearest->distance;
}

INLINE void set_tracker(Car *car, Point *point) { car->tracker = (Tracker){point->link, point, point->value}; }
INLINE Point *last_point(const Link *link) { return link->points + link->point_count - 1; }

INLINE int32_t crosses_line(const Point *earlier, const Point *later)
{
    return (int64_t)later->value - earlier->value > course->lap_length >> 1;
}

FUNCTION Point *nearest_branch_entered(const Node *node, const Vector *position)
{
    Nearest nearest = NO_NEAREST;
    for (int32_t i = 0; i < node->leaving_count; i++) {
        const Link *link = node->leaving[i];
        const Vector *second = link->point_count > 1 ? &link->points[1].position : &link->end->position;
        if (coarse_dot(between(&node->position, position), between(&link->points->position, second)) >= 0)
            offer(&nearest, link->points, position);
    }
    return nearest.point;
}

FUNCTION void mean_of_branches(const Node *node, Vector *mean)
{
    /* Biased to be unsigned, so that the division rounds down. */
    const uint32_t bias = 1u << 31;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t sum = 0;
        for (int32_t i = 0; i < node->leaving_count; i++)
            sum += (uint32_t)node->leaving[i]->points->position.axis[axis] + bias;
        mean->axis[axis] = (int32_t)(divide(sum, (uint32_t)node->leaving_count) - bias);
    }
}

/* Returns the following point, or null, and gives the position that is compared for it. */
FUNCTION Point *following_point(Point *point, const Vector *position, Vector *target)
{
    if (point != last_point(point->link)) {
        *target = point[1].position;
        return point + 1;
    }
    const Node *node = point->link->end;
    if (node->leaving_count == 1) {
        *target = node->leaving[0]->points->position;
        return node->leaving[0]->points;
    }
    Point *following = nearest_branch_entered(node, position);
    if (!following)
        return NULL;
    if (race_edition == FIRST_EDITION || MISTAKE_P5_MEAN_KEPT)
        mean_of_branches(node, target);
    else
        *target = node->position; /* ODDITY P5 */
    return following;
}

/* Returns whether it stepped. */
FUNCTION int32_t step_tracker(Car *car, const Vector *position)
{
    for (int32_t steps = 0;; steps++) {
        Point *point = car->tracker.point;
        Vector target;
        Point *following = following_point(point, position, &target);
        if (!following)
            return steps > 0;
        int32_t closer = distance(&target, position) < distance(&point->position, position);
        if (!opaque(closer & (steps < course->point_count)) || crosses_line(point, following))
            return steps > 0;
        set_tracker(car, following);
    }
}

FUNCTION void return_to_lap_end(Car *car, const Vector *position)
{
    Nearest nearest = NO_NEAREST;
    for (int32_t i = 0; i < course->lap_end_count; i++)
        offer(&nearest, course->lap_ends[i], position);
    if (nearest.point)
        set_tracker(car, nearest.point);
}
