/* The gate test (G1), and an index that finds the few gates that a move could cross. */

enum { MAX_GATES = 1024, GATE_WORDS = MAX_GATES / 32, STRIP_BITS = 8, STRIPS = 1 << STRIP_BITS };

typedef struct {
    const Chain *chain;
    int32_t share;
} Crossing;

/* One level axis, cut into strips. A gate's box overlaps strips a to b if it has begun by b and
 * lasts until a, so a move of any length costs two look-ups an axis. */
typedef struct {
    int32_t origin, shift;
    uint32_t begun[GATE_WORDS][STRIPS], lasting[GATE_WORDS][STRIPS];
} Strips;

typedef struct {
    int32_t low, high;
} Span;

static Strips strips[2];
static int32_t gate_words;

FUNCTION int32_t dominant_axis(const Vector *normal)
{
    uint32_t x = gap(normal->x, 0), y = gap(normal->y, 0), z = gap(normal->z, 0);
    return opaque((y > x) | (z > x)) * (1 + (z > y));
}

INLINE int32_t axis_after(int32_t axis) { return (axis + 1) % 3; }

FUNCTION int32_t holds_origin(const int32_t *a, const int32_t *b, const int32_t *c)
{
    int64_t ab = (int64_t)a[0] * b[1] - (int64_t)a[1] * b[0];
    int64_t bc = (int64_t)b[0] * c[1] - (int64_t)b[1] * c[0];
    int64_t ca = (int64_t)c[0] * a[1] - (int64_t)c[1] * a[0];
    return ((ab > 0) | (bc > 0) | (ca > 0)) != ((ab < 0) | (bc < 0) | (ca < 0));
}

INLINE int64_t part_way(int32_t from, int32_t to, int32_t share)
{
    return from + (((int64_t)to - from) * share >> 16);
}

/* Returns whether the move crosses. If not, the direction and the share are 0. */
FUNCTION int32_t gate_test(const Gate *gate, const Vector *from, const Vector *to, int32_t *direction,
                           int32_t *share)
{
    *direction = *share = 0;
    int64_t d0 = rounded_dot(from, &gate->corners[0], &gate->normal);
    int64_t d1 = rounded_dot(to, &gate->corners[0], &gate->normal);
    if ((d0 ^ d1) >= 0)
        return 0;

    /* The divisor is under 2^36, so a 53-bit quotient never rounds up to a whole number. */
    int32_t part = (int32_t)((Real)(magnitude(d0) * ONE) / (Real)(magnitude(d0) + magnitude(d1)));
    int32_t u = axis_after(dominant_axis(&gate->normal)), v = axis_after(u);
    int64_t hit_u = part_way(from->axis[u], to->axis[u], part);
    int64_t hit_v = part_way(from->axis[v], to->axis[v], part);
    int32_t flat[4][2];
    for (int i = 0; i < 4; i++) {
        flat[i][0] = (int32_t)((gate->corners[i].axis[u] - hit_u) >> 8);
        flat[i][1] = (int32_t)((gate->corners[i].axis[v] - hit_v) >> 8);
    }
    if (!holds_origin(flat[0], flat[1], flat[2]) && !holds_origin(flat[0], flat[2], flat[3]))
        return 0;
    *direction = d0 < 0 ? 1 : -1;
    *share = part;
    return 1;
}

/* Where a hit can lie on one axis. The test ignores the corners' dominant axis, so they are first
 * slid along it into the plane. Rounding moves the hit of the longest move by just over 3 units. */
FUNCTION void gate_span(const Gate *gate, int32_t axis, Span *span)
{
    const int32_t margin = 4 * ONE;
    int32_t dominant = dominant_axis(&gate->normal);
    int32_t slope = gate->normal.axis[dominant];
    int64_t low = INT32_MAX, high = INT32_MIN;
    for (int i = 0; i < 4; i++) {
        int64_t off_plane = rounded_dot(&gate->corners[i], &gate->corners[0], &gate->normal);
        int64_t slide = (int64_t)((Real)(off_plane * ONE) / opaque(slope + (slope == 0)));
        int64_t at = gate->corners[i].axis[axis] - slide * opaque(axis == dominant);
        low = least(low, at - margin);
        high = greatest(high, at + margin);
    }
    span->low = (int32_t)greatest(low, INT32_MIN);
    span->high = (int32_t)least(high, INT32_MAX);
}

INLINE int32_t strip_of(const Strips *s, int64_t at)
{
    return (int32_t)least((uint32_t)greatest(at - s->origin, 0) >> s->shift, STRIPS - 1);
}

FUNCTION void index_gates_on_axis(int32_t axis, int32_t count)
{
    static Span spans[MAX_GATES];
    Strips *s = &strips[axis];
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (int32_t i = 0; i < count; i++) {
        gate_span(&course->gates[i], axis, &spans[i]);
        low = (int32_t)least(low, spans[i].low);
        high = (int32_t)greatest(high, spans[i].high);
    }
    s->origin = low;
    s->shift = 32 - STRIP_BITS - __builtin_clz(gap(low, high) | STRIPS);
    for (int32_t word = 0; word < gate_words; word++)
        for (int32_t strip = 0; strip < STRIPS; strip++)
            s->begun[word][strip] = s->lasting[word][strip] = 0;
    for (int32_t i = 0; i < count; i++) {
        s->begun[i >> 5][strip_of(s, spans[i].low)] |= 1u << (i & 31);
        s->lasting[i >> 5][strip_of(s, spans[i].high)] |= 1u << (i & 31);
    }
    for (int32_t word = 0; word < gate_words; word++)
        for (int32_t strip = 1; strip < STRIPS; strip++) {
            s->begun[word][strip] |= s->begun[word][strip - 1];
            s->lasting[word][STRIPS - 1 - strip] |= s->lasting[word][STRIPS - strip];
        }
}

/* Returns whether every gate fitted. */
FUNCTION int32_t index_gates(void)
{
    int32_t count = (int32_t)least(course->gate_count, MAX_GATES);
    gate_words = (count + 31) >> 5;
    index_gates_on_axis(0, count);
    index_gates_on_axis(1, count);
    return count == course->gate_count;
}

/* Lists the move's crossings by share and then by gate, and returns their number. */
FUNCTION int32_t find_crossings(const Move *move, Crossing *crossings)
{
    const Strips *x = &strips[0], *y = &strips[1];
    int32_t west = strip_of(x, least(move->from.x, move->to.x));
    int32_t east = strip_of(x, greatest(move->from.x, move->to.x));
    int32_t south = strip_of(y, least(move->from.y, move->to.y));
    int32_t north = strip_of(y, greatest(move->from.y, move->to.y));
    int32_t count = 0;
    for (int32_t word = 0; word < gate_words; word++) {
        uint32_t candidates =
            x->begun[word][east] & x->lasting[word][west] & y->begun[word][north] & y->lasting[word][south];
        for (; candidates; candidates &= candidates - 1) {
            const Gate *gate = &course->gates[word * 32 + __builtin_ctz(candidates)];
            int32_t direction, share;
            if (!gate_test(gate, &move->from, &move->to, &direction, &share))
                continue;
            int32_t slot = count++;
            for (; slot > 0 && crossings[slot - 1].share > share; slot--)
                crossings[slot] = crossings[slot - 1];
            crossings[slot] = (Crossing){direction > 0 ? &gate->along : &gate->against, share};
        }
    }
    return count;
}
