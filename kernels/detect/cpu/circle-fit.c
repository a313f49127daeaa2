/* Sums are kept for a fixed number of lanes, so that every processor finds the same circles. */
#include "kernels/detect/cpu/circle-fit.h"

#include "kernels/runtime/cpu/cpu.h"

#include <stdlib.h>

/* Pixels to either side of a circle. */
#define MIN_REACH 1.5
#define MAX_REACH 6.5
#define SCORED_REACH 1.0
/* Gathered beyond what a pass needs, for the circle to move in. */
#define SLACK 3.0
/* With the rounding of the origin. */
#define MAX_GATHERED (MAX_REACH + SLACK + 1.5)
#define STEPS 6
/* Each step at each reach may add that reach to the radius, and passes look beside the circle. */
#define MAX_GROWTH (STEPS * MAX_REACH * MAX_REACH)
/* Arc, in pixels, within which an unbroken thin line always has a pixel. */
#define SECTOR_LENGTH 1.5
#define LANES 8
/* Pads the list to whole vectors. */
#define FAR_AWAY 1e6F

/* Of the edges in a band, and more than its sectors. */
static int64_t capacity(double most_radius)
{
    double half = MAX_GATHERED + 1; /* a pixel's square reaches beyond its centre */
    return (int64_t)(2 * SL_PI * (most_radius + MAX_GROWTH + half) * 2 * half) + LANES;
}

int64_t sl_nearby_bytes(double most_radius)
{
    return capacity(most_radius) * (int64_t)(2 * sizeof(float) + 1);
}

SlNearbyEdges sl_nearby_edges(SlEdgeBits edges, void *memory, double most_radius, SlCircle circle)
{
    float *xs = memory, *ys = xs + capacity(most_radius);
    return (SlNearbyEdges){edges, xs, ys, (uint8_t *)(ys + capacity(most_radius)), .seen = circle};
}

static double center_distance(SlCircle a, SlCircle b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/* From `first` to `last` pixels right of the origin. */
SL_INLINE void gather_span(SlNearbyEdges *nearby, const uint32_t *row, int first, int last, int dy)
{
    int origin = (int)nearby->origin.x, count = nearby->count;
    last = sl_min(origin + last, nearby->edges.width - 1);
    for (int x = sl_max(origin + first, 0); x <= last; x += 32) {
        uint64_t bits = (row[x / 32] | (uint64_t)row[x / 32 + 1] << 32) >> x % 32;
        for (bits &= ((uint64_t)2 << sl_min(last - x, 31)) - 1; bits; bits &= bits - 1) {
            nearby->xs[count] = (float)(x - origin + __builtin_ctzll(bits));
            nearby->ys[count++] = (float)dy;
        }
    }
    nearby->count = count;
}

SL_VECTORIZED static void gather(SlNearbyEdges *nearby)
{
    double outer = nearby->origin.radius + nearby->reach;
    double inner = fmax(nearby->origin.radius - nearby->reach, 0);
    int y = (int)nearby->origin.y, bottom = sl_min((int)outer, nearby->edges.height - 1 - y);
    nearby->count = 0;
    for (int dy = sl_max(-(int)outer, -y); dy <= bottom; dy++) {
        const uint32_t *row = sl_edge_row(nearby->edges, y + dy);
        int half = (int)sqrt(outer * outer - dy * dy);
        int hole = abs(dy) < inner ? (int)sqrt(inner * inner - dy * dy) : 0;
        if (hole > 0)
            gather_span(nearby, row, -half, -hole, dy);
        gather_span(nearby, row, hole > 0 ? hole : -half, half, dy);
    }
    for (; nearby->count % LANES != 0; nearby->count++)
        nearby->xs[nearby->count] = nearby->ys[nearby->count] = FAR_AWAY;
}

/* The pixels within some reach of a circle, with its centre seen from the origin. */
typedef struct {
    float x, y, least_square, most_square;
} Band;

static Band find_band(SlNearbyEdges *nearby, SlCircle circle, double reach)
{
    SlCircle origin = nearby->origin;
    if (center_distance(circle, origin) + fabs(circle.radius - origin.radius) + reach >
        nearby->reach) {
        origin = nearby->origin =
            (SlCircle){rint(circle.x), rint(circle.y), rint(circle.radius), 0};
        nearby->reach =
            center_distance(circle, origin) + fabs(circle.radius - origin.radius) + reach + SLACK;
        nearby->seen.radius = fmax(nearby->seen.radius, center_distance(nearby->seen, origin) +
                                                            origin.radius + nearby->reach);
        gather(nearby);
    }
    double inner = fmax(circle.radius - reach, 0), outer = circle.radius + reach;
    return (Band){(float)(circle.x - origin.x), (float)(circle.y - origin.y),
                  (float)(inner * inner), (float)(outer * outer)};
}

SL_INLINE bool is_in_band(Band band, float x, float y)
{
    float square = (x - band.x) * (x - band.x) + (y - band.y) * (y - band.y);
    return (square >= band.least_square) & (square <= band.most_square);
}

int sl_circle_count(SlNearbyEdges *nearby, SlCircle circle)
{
    Band band = find_band(nearby, circle, SCORED_REACH);
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int i = 0; i < nearby->count; i++)
        count += is_in_band(band, nearby->xs[i], nearby->ys[i]);
    return count;
}

/* Adds to the normal equations for the change of x, y and radius. */
SL_VECTORIZED static void add_equations(const SlNearbyEdges *nearby, Band band, float radius,
                                        double matrix[3][4])
{
    float sums[3][4][LANES] = {0};
    for (int first = 0; first < nearby->count; first += LANES) {
        const float *xs = nearby->xs + first, *ys = nearby->ys + first;
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            float dx = xs[lane] - band.x, dy = ys[lane] - band.y;
            float distance = sl_maxf(sqrtf(dx * dx + dy * dy), 1e-9F), inverse = 1 / distance;
            float cosine = dx * inverse, sine = dy * inverse, excess = distance - radius;
            /* A thick ring has more pixels on its outside, which must not count for more. */
            float weight = is_in_band(band, xs[lane], ys[lane]) ? radius * sl_minf(inverse, 1) : 0;
            sums[0][0][lane] += weight * cosine * cosine;
            sums[0][1][lane] += weight * cosine * sine;
            sums[0][2][lane] += weight * cosine;
            sums[0][3][lane] += weight * cosine * excess;
            sums[1][1][lane] += weight * sine * sine;
            sums[1][2][lane] += weight * sine;
            sums[1][3][lane] += weight * sine * excess;
            sums[2][2][lane] += weight;
            sums[2][3][lane] += weight * excess;
        }
    }
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            for (int lane = 0; lane < LANES; lane++)
                matrix[row][column] += sums[sl_min(row, column)][sl_max(row, column)][lane];
}

/* One Gauss-Newton step on the distances. Damping keeps it short where an arc says little. */
static double move_circle(SlNearbyEdges *nearby, SlCircle *circle, double reach)
{
    double matrix[3][4] = {{0.5}, {0, 0.5}, {0, 0, 0.5}}, change[3];
    add_equations(nearby, find_band(nearby, *circle, reach), (float)circle->radius, matrix);
    for (int pivot = 0; pivot < 3; pivot++) {
        for (int row = 0; row < 3; row++) {
            double factor = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = 0; column < 4; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    for (int i = 0; i < 3; i++)
        change[i] = fmin(fmax(matrix[i][3] / matrix[i][i], -reach), reach);
    *circle = (SlCircle){circle->x + change[0], circle->y + change[1],
                         fmax(circle->radius + change[2], 1), 0};
    return fabs(change[0]) + fabs(change[1]) + fabs(change[2]);
}

/* atan2 as a share of a turn, from 0 to 1, within 2e-6 (Abramowitz and Stegun, 4.4.47). */
SL_INLINE float turn_of(float dx, float dy)
{
    float across = fabsf(dx), down = fabsf(dy);
    float t = sl_minf(across, down) / sl_maxf(sl_maxf(across, down), 1e-9F), s = t * t;
    float turn =
        t *
        (0.9998660F + s * (-0.3302995F + s * (0.1801410F + s * (-0.0851330F + s * 0.0208351F)))) *
        (float)(0.5 / SL_PI);
    turn = down > across ? 0.25F - turn : turn;
    turn = dx < 0 ? 0.5F - turn : turn;
    return dy < 0 ? 1 - turn : turn;
}

/* Edges outside the band mark the place after the last sector. */
SL_VECTORIZED static void mark_sectors(const SlNearbyEdges *nearby, Band band, int count)
{
    uint8_t *has_edge = nearby->sectors;
    const float *xs = nearby->xs, *ys = nearby->ys, *end = xs + nearby->count;
    for (; xs < end; xs += LANES, ys += LANES) {
        int sectors[LANES];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            int sector = (int)(turn_of(xs[lane] - band.x, ys[lane] - band.y) * (float)count);
            sectors[lane] =
                is_in_band(band, xs[lane], ys[lane]) ? sl_min(sector, count - 1) : count;
        }
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES; lane++)
            has_edge[sectors[lane]] = 1;
    }
}

static double coverage(SlNearbyEdges *nearby, SlCircle circle, double reach)
{
    int count = sl_max((int)(2 * SL_PI * circle.radius / SECTOR_LENGTH), 1), covered = 0;
    memset(nearby->sectors, 0, (size_t)count);
    mark_sectors(nearby, find_band(nearby, circle, reach), count);
#pragma omp simd reduction(+ : covered)
    for (int i = 0; i < count; i++)
        covered += nearby->sectors[i];
    return (double)covered / count;
}

/* Whether the ring goes on, for most of its length, in the last pixel of the band on either side.
 */
static bool fills_band(SlNearbyEdges *nearby, SlCircle circle, double reach)
{
    SlCircle inner = circle, outer = circle;
    inner.radius = fmax(circle.radius - (reach - 0.25), 0);
    outer.radius += reach - 0.25;
    double inside = coverage(nearby, inner, 0.5);
    return 2 * fmax(inside, coverage(nearby, outer, 0.5)) > circle.score;
}

double sl_circle_fit(SlNearbyEdges *nearby, SlCircle *circle)
{
    for (int widened = 0;; widened++) {
        double reach = MIN_REACH + widened;
        for (int step = 0; step < STEPS && move_circle(nearby, circle, reach) > 0.01; step++)
            continue;
        circle->score = coverage(nearby, *circle, SCORED_REACH);
        if (reach >= MAX_REACH || !fills_band(nearby, *circle, reach))
            return reach;
    }
}

double sl_circle_clutter(SlNearbyEdges *nearby, SlCircle circle, double reach)
{
    SlCircle inner = circle, outer = circle;
    inner.radius = fmax(circle.radius - reach - SCORED_REACH, 0);
    outer.radius += reach + SCORED_REACH;
    double inside = coverage(nearby, inner, SCORED_REACH);
    return (inside + coverage(nearby, outer, SCORED_REACH)) / 2;
}

void sl_circle_claim(SlNearbyEdges *nearby, SlCircle circle, double reach)
{
    Band band = find_band(nearby, circle, reach);
    for (int i = 0; i < nearby->count; i++) {
        if (!is_in_band(band, nearby->xs[i], nearby->ys[i]))
            continue;
        int x = (int)(nearby->origin.x + nearby->xs[i]),
            y = (int)(nearby->origin.y + nearby->ys[i]);
        sl_edge_row(nearby->edges, y)[x / 32] &= ~(1U << x % 32);
    }
    nearby->reach = 0;
}
