/* Distances, dot products and the normaliser (N1 to N4). */

/* The difference of two positions, which may not fit 32 bits. */
typedef struct {
    int64_t x, y, z;
} Offset;

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int64_t magnitude(int64_t v) { return __builtin_llabs(v); }
INLINE int32_t sign(int64_t v) { return (v > 0) - (v < 0); }
INLINE uint32_t gap(int32_t a, int32_t b) { return (uint32_t)magnitude((int64_t)a - b); }

INLINE Offset between(const Vector *from, const Vector *to)
{
    return (Offset){(int64_t)to->x - from->x, (int64_t)to->y - from->y, (int64_t)to->z - from->z};
}

/* The page's `squared` of a difference, in whole square units. */
FUNCTION int32_t distance(const Vector *p, const Vector *q)
{
    uint64_t a = gap(p->x, q->x) >> 8, b = gap(p->y, q->y) >> 8, c = gap(p->z, q->z) >> 8;
    return (int32_t)least((int64_t)((a * a + b * b + c * c) >> 16), INT32_MAX);
}

INLINE int64_t coarse_product(int64_t a, int64_t b) { return (int64_t)(int32_t)(a >> 8) * (int32_t)(b >> 8); }
INLINE int64_t level_dot(Offset u, Offset v) { return coarse_product(u.x, v.x) + coarse_product(u.y, v.y); }
INLINE int64_t coarse_dot(Offset u, Offset v) { return level_dot(u, v) + coarse_product(u.z, v.z); }

/* N3. Near 1.5 * 2^52 a 53-bit significand holds only whole numbers, so the FPU itself rounds each
 * addition, ties to even. An x87 at single or extended precision gives other answers. */
FUNCTION int64_t rounded_dot(const Vector *position, const Vector *origin, const Vector *normal)
{
    if (MISTAKE_N3_ROUNDED_DOWN) {
        Offset u = between(origin, position);
        return (u.x * normal->x >> 16) + (u.y * normal->y >> 16) + (u.z * normal->z >> 16);
    }
    const union { double real; int64_t bits; } bias = {0x1.8p52};
    Real sum = bias.real;
    sum += ((Real)position->x - origin->x) * normal->x / ONE;
    sum += ((Real)position->y - origin->y) * normal->y / ONE;
    sum += ((Real)position->z - origin->z) * normal->z / ONE;
    const union { double real; int64_t bits; } result = {(double)sum};
    return result.bits - bias.bits;
}

enum { ROOT_TABLE_SIZE = 192 };
static uint32_t root_table[ROOT_TABLE_SIZE]; /* an upper bound on the root, by the square's top bits */

FUNCTION void fill_root_table(void)
{
    uint32_t root = 0;
    for (uint32_t i = 0; i < ROOT_TABLE_SIZE; i++) {
        while (root * root < (i + 1) << 8)
            root++;
        root_table[i] = root << 23;
    }
}

/* For 2^58 <= square < 3 * 2^60. Three of Newton's steps leave the root at most 1 too high. */
INLINE uint32_t square_root(uint64_t square)
{
    uint32_t root = root_table[square >> 54];
    root = (root + divide(square, root)) >> 1;
    root = (root + divide(square, root)) >> 1;
    root = (root + divide(square, root)) >> 1;
    return root - ((uint64_t)root * root > square);
}

FUNCTION void normalise_offset(const Offset *v, Vector *unit)
{
    uint32_t x = (uint32_t)magnitude(v->x), y = (uint32_t)magnitude(v->y), z = (uint32_t)magnitude(v->z);
    if ((x | y | z) == 0) {
        unit->x = unit->y = unit->z = 0;
        return;
    }
    /* All the halving or doubling at once: the largest magnitude's top bit goes to bit 29. */
    int shift = __builtin_clz(x | y | z);
    uint64_t a = x << shift >> 2, b = y << shift >> 2, c = z << shift >> 2;
    uint32_t length = square_root(a * a + b * b + c * c);
    unit->x = sign(v->x) * (int32_t)divide(a * ONE, length);
    unit->y = sign(v->y) * (int32_t)divide(b * ONE, length);
    unit->z = sign(v->z) * (int32_t)divide(c * ONE, length);
}
