/* Where a car is on the road at a point, and relocation (F2). */

/* Cells are as wide as relocation's reach, so a search covers three by three. The grid wraps round. */
enum { CELL_SHIFT = 22, REACH = 1 << CELL_SHIFT, CELLS = 64 };

typedef struct {
    int64_t along, side, outside;
    int64_t height; /* negative below the road */
} Placing;

static Point *cells[CELLS * CELLS];

FUNCTION void place_on_road(const Point *point, const Vector *position, Placing *placing)
{
    Offset o = between(&point->position, position);
    int64_t leftwards = (o.y * point->heading_x - o.x * point->heading_y) >> 16;
    placing->along = magnitude((o.x * point->heading_x + o.y * point->heading_y) >> 16);
    placing->side = magnitude(leftwards);
    placing->outside = greatest(0, greatest(leftwards - point->left, -leftwards - point->right));
    placing->height = o.z - (leftwards * point->bank >> 16);
}

FUNCTION int32_t is_astray(const Point *point, const Vector *position)
{
    Placing p;
    place_on_road(point, position, &p);
    return p.along > 50 * ONE || p.outside > 3 * ONE + (p.along >> 2) ||
           magnitude(p.height) > 5 * ONE + (p.along >> 2);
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

INLINE uint64_t weighted_square(uint64_t weight, int64_t length)
{
    uint64_t term = weight * (uint64_t)(length >> 8);
    return term * term;
}

FUNCTION uint64_t relocation_cost(const Point *point, const Vector *position)
{
    Placing p;
    place_on_road(point, position, &p);
    return weighted_square(4, p.along) + weighted_square(1, p.side) + weighted_square(32, p.outside) +
           weighted_square(p.height < 0 ? 32 : 8, magnitude(p.height));
}

FUNCTION Point *relocate(Point *present, const Vector *position)
{
    int64_t value_limit = greatest((int64_t)course->lap_length - 100 * ONE, course->lap_length >> 1);
    int32_t column = position->x >> CELL_SHIFT, row = position->y >> CELL_SHIFT;
    Point *best = present;
    uint64_t best_cost = UINT64_MAX;
    for (int32_t i = 0; i < 9; i++)
        for (Point *point = *cell_at(column + i % 3 - 1, row + i / 3 - 1); point; point = point->next_in_cell) {
            if (gap(point->position.x, position->x) > REACH || gap(point->position.y, position->y) > REACH ||
                gap(point->value, present->value) > value_limit)
                continue;
            uint64_t cost = relocation_cost(point, position);
            /* Cells are not met in index order, so the address settles a tie. */
            if (opaque((cost < best_cost) | ((cost == best_cost) & (point < best)))) {
                best = point;
                best_cost = cost;
            }
        }
    return best;
}
