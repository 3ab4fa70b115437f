/* Where a car is on the road at a point, and relocation (F2). */

/* Cells are as wide as relocation's reach, so a search covers three by three. The grid wraps round. */
enum { CELL_SHIFT = 23, REACH = 1 << CELL_SHIFT, CELLS = 64 };

typedef struct {
    int64_t along, side, outside, span;
    int64_t height; /* negative below the road */
} Placing;

static Point *cells[CELLS * CELLS];

INLINE int64_t along_road(const Point *point, Offset o) { return (o.x * point->heading_x + o.y * point->heading_y) >> 16; }
INLINE int64_t across_road(const Point *point, Offset o) { return (o.y * point->heading_x - o.x * point->heading_y) >> 16; }

INLINE int64_t beyond_walls(const Point *point, int64_t leftwards)
{
    return greatest(0, greatest(leftwards - point->left, -leftwards - point->right));
}

FUNCTION void step_beside(Point *point, const Vector *position, Offset *step)
{
    int32_t way = opaque(along_road(point, between(&point->position, position)) < 0) * (BEHIND - AHEAD) + AHEAD;
    Point *beside = nearest_neighbour(point, way, position);
    if (!beside) {
        way = -way;
        beside = nearest_neighbour(point, way, position);
    }
    path_step(point, beside, step);
    *step = (Offset){way * step->x, way * step->y, way * step->z};
}

FUNCTION void place_on_road(Point *point, const Vector *position, Placing *placing)
{
    Offset o = between(&point->position, position), step;
    step_beside(point, position, &step);
    int64_t along = along_road(point, o), leftwards = across_road(point, o);
    int64_t height = o.z - (leftwards * point->bank >> 16), rise = (along < 0 ? -step.z : step.z) >> 1;
    placing->along = magnitude(along);
    placing->side = magnitude(leftwards);
    placing->outside = beyond_walls(point, leftwards);
    placing->height = height - least(greatest(height, least(rise, 0)), greatest(rise, 0));
    placing->span = magnitude(along_road(point, step));
}

INLINE int32_t is_outside(const Placing *p) { return p->outside > 3 * ONE + (p->along >> 2); }
INLINE int32_t is_off_level(const Placing *p) { return magnitude(p->height) > 4 * ONE + (p->along >> 3); }

INLINE int32_t is_far(const Placing *p) { return p->along > 6 * ONE + (3 * p->span >> 2) || is_outside(p); }

FUNCTION int32_t is_astray_at(const Placing *p) { return is_far(p) || is_off_level(p); }

FUNCTION int32_t is_astray(Point *point, const Vector *position)
{
    Placing p;
    place_on_road(point, position, &p);
    return is_astray_at(&p);
}

INLINE Point **cell_at(int32_t column, int32_t row)
{
    return &cells[(row & (CELLS - 1)) * CELLS + (column & (CELLS - 1))];
}

FUNCTION void index_points(void)
{
    for (int32_t i = 0; i < CELLS * CELLS; i++)
        cells[i] = NULL;
    for (int32_t i = course->point_count - 1; i >= 0; i--) {
        Point *point = &course->points[i];
        Point **cell = cell_at(point->position.x >> CELL_SHIFT, point->position.y >> CELL_SHIFT);
        point->next_in_cell = *cell;
        *cell = point;
    }
}

INLINE uint64_t square(int64_t length) { return (uint64_t)(length >> 8) * (uint64_t)(length >> 8); }

FUNCTION uint64_t misfit(const Placing *p)
{
    int64_t off_road = 32 * p->outside + (p->height < 0 ? 32 : 8) * magnitude(p->height);
    return square(p->along + 8 * greatest(p->along - (p->span >> 1), 0)) + square(p->side) + square(least(off_road, 160 * ONE));
}

INLINE int32_t keeps_to(const Point *point, const Offset *displacement)
{
    return along_road(point, *displacement) > magnitude(across_road(point, *displacement));
}

/* The 32-bit numbers that are so near to one, in a form that takes one comparison. */
typedef struct {
    uint32_t low, width;
} Range;

INLINE Range around(int32_t middle, int64_t reach)
{
    int64_t low = greatest(middle - reach, INT32_MIN);
    return (Range){(uint32_t)low, (uint32_t)(least(middle + reach, INT32_MAX) - low)};
}

INLINE int32_t is_within(Range range, int32_t number) { return (uint32_t)number - range.low <= range.width; }

/* With a displacement, a better point of the present one's stretch. Without, the best of any road
 * under the car. Null if there is none. */
FUNCTION Point *best_candidate(Point *present, const Vector *position, const Offset *displacement)
{
    Range x = around(position->x, REACH), y = around(position->y, REACH);
    Range values = around(present->value, greatest((int64_t)course->lap_length - 100 * ONE, course->lap_length >> 1));
    int32_t column = position->x >> CELL_SHIFT, row = position->y >> CELL_SHIFT;
    Point *best = NULL;
    Placing at_present, placing;
    place_on_road(present, position, &at_present);
    uint64_t best_cost = displacement ? misfit(&at_present) : UINT64_MAX;
    /* The car's own cell goes first, since a good point rules out most others. */
    for (int32_t i = 4; i < 4 + 9; i++)
        for (Point *point = *cell_at(column + i % 3 - 1, row + i / 3 % 3 - 1); point; point = point->next_in_cell) {
            if (!is_within(x, point->position.x) || !is_within(y, point->position.y) || !is_within(values, point->value))
                continue;
            /* What needs no neighbour bounds the misfit cheaply. Within reach, it all fits 32 bits. */
            Offset o = {position->x - point->position.x, position->y - point->position.y, 0};
            int32_t along = __builtin_abs((int32_t)along_road(point, o)), leftwards = (int32_t)across_road(point, o);
            uint64_t bound = square(along) + square(__builtin_abs(leftwards));
            if (bound > best_cost)
                continue;
            placing.along = along;
            placing.outside = beyond_walls(point, leftwards);
            bound += square(least(32 * placing.outside, 160 * ONE));
            uint64_t cost = 0;
            if (displacement) {
                int64_t leap = (int64_t)present->value - point->value;
                if (!opaque((leap > 0) & (leap <= 120 * ONE) & keeps_to(point, displacement)))
                    cost = square(greatest(magnitude(leap) - at_present.along, 0));
            } else if (is_outside(&placing)) {
                continue;
            }
            if (cost + bound > best_cost)
                continue;
            place_on_road(point, position, &placing);
            if (!displacement && is_astray_at(&placing))
                continue;
            cost += misfit(&placing);
            /* Cells are not met in index order, so the address settles a tie. */
            if (opaque((cost < best_cost) | ((cost == best_cost) & ((uintptr_t)point < (uintptr_t)best)))) {
                best = point;
                best_cost = cost;
            }
        }
    return best;
}

FUNCTION int32_t has_changed_roads(Point *own, Point *other, const Vector *position, const Offset *displacement)
{
    Placing here, there;
    place_on_road(own, position, &here);
    place_on_road(other, position, &there);
    int32_t another_storey = is_off_level(&here) & (magnitude(here.height - there.height) > 4 * ONE) &
                             (gap(own->position.z, other->position.z) > 4 * ONE);
    int32_t lost = greatest(here.outside, here.along - here.span) > 64 * ONE;
    int32_t holds_course = keeps_to(own, displacement) & !keeps_to(other, displacement);
    return opaque((another_storey & (here.height < 0)) | lost | ((another_storey | is_outside(&here)) & !holds_course));
}

/* The car came from `from`. */
FUNCTION Point *relocate(Point *present, const Vector *position, const Vector *from)
{
    Offset displacement = between(from, position);
    Point *best = best_candidate(present, position, &displacement), *own = best ? best : present;
    if (!is_astray(own, position))
        return own;
    Point *other = best_candidate(present, position, NULL);
    return other && has_changed_roads(own, other, position, &displacement) ? other : own;
}
