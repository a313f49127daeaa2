#include "core/ops/tomography/fan-roll.h"

#include "core/ops/tomography/fan-center.h"

/* The detector is binned to about so many columns, and views are merged over so many degrees. */
#define COLUMNS 256
#define MERGED_DEGREES 1.5
/* Degrees to either side, and the first step of the search. */
#define MAX_ROLL 3.0
#define ROLL_STEP 0.5
#define READ_SAMPLES (1 << 24)
/* The best line must leave at most this share of the mismatch of the present one, and less if it
 * matches poorly itself. */
#define MAX_MISMATCH_SHARE 0.9

/* The rows about the central one, binned, in merged views. */
typedef struct {
    float *values, *line, *opposite;
    SlStop *stops;
    int *groups, *members; /* of each view, and their number in each group */
    SlArc arc;
    int bins, rows, factor;
    double center, center_row, spread, aspect;
} Band;

static void clear_band(Band *band)
{
    g_free(band->values);
    g_free(band->line);
    g_free(band->stops);
    g_free(band->groups);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Band, clear_band)

static SlStatus group_views(const SlArc *arc, Band *band)
{
    SL_TRY(SL_ALLOCATE_ZEROED(band->stops, arc->count));
    SL_TRY(SL_ALLOCATE_ZEROED(band->groups, 2 * (int64_t)arc->count));
    band->members = band->groups + arc->count;
    int count = 0;
    double start = 0;
    for (const SlStop *stop = arc->stops; stop < arc->stops + arc->count; stop++) {
        if (count == 0 || stop->degrees - start > MERGED_DEGREES - arc->step / 2) {
            start = stop->degrees;
            band->stops[count].row = count;
            count++;
        }
        band->groups[stop->row] = count - 1;
        SlStop *group = &band->stops[count - 1];
        group->degrees += (stop->degrees - group->degrees) / ++band->members[count - 1];
    }
    for (int i = count - 1; i >= 0; i--)
        band->stops[i].degrees -= band->stops[0].degrees;
    band->arc =
        (SlArc){band->stops, count, band->stops[count - 1].degrees, .is_closed = arc->is_closed};
    return SL_OK;
}

static void add_row(const Band *band, const float *row, int group, int binned_row)
{
    float *sums = band->values + ((int64_t)group * band->rows + binned_row) * band->bins;
    float weight = 1 / (float)band->members[group], value = 0;
    for (int x = 0; x < band->bins * band->factor; x++) {
        value = sl_is_finite(row[x]) ? row[x] : value;
        sums[x / band->factor] += weight * value;
    }
}

static SlStatus read_band(SlRun *run, int64_t first_row, Band *band)
{
    const SlNode *scan = run->node->input;
    SlShape shape = scan->info.shape;
    SlBox box = {0, {0, 0}, {first_row, (int64_t)band->rows * band->factor}};
    int64_t lines = shape.c * box.y.count, most = MAX(READ_SAMPLES / (lines * shape.x), 1);
    for (; box.z.start < shape.z; box.z.start += most) {
        box.z.count = MIN(most, shape.z - box.z.start);
        SL_BLOCK block = {0};
        SL_TRY(sl_run_fetch_to_host(run, scan, box, &block));
        for (int64_t line = 0; line < box.z.count * lines; line++)
            add_row(band, (const float *)block.data + line * shape.x,
                    band->groups[box.z.start + line / lines],
                    (int)(line % box.y.count) / band->factor);
    }
    return SL_OK;
}

/* A defect of the detector would favour the lines that miss it. */
static void remove_means(const Band *band)
{
    int64_t pixels = (int64_t)band->rows * band->bins;
    for (int64_t i = 0; i < pixels; i++) {
        double mean = 0;
        for (int view = 0; view < band->arc.count; view++)
            mean += (double)band->values[view * pixels + i] / band->arc.count;
        for (int view = 0; view < band->arc.count; view++)
            band->values[view * pixels + i] -= (float)mean;
    }
}

/* Cubic B-splines leave about the same noise wherever the point lies between pixels. */
static void spline_weights(double place, int length, int *indices, double *weights)
{
    double t = place - floor(place), s = 1 - t;
    const double all[] = {s * s * s, 4 - 3 * t * t * (2 - t), 4 - 3 * s * s * (2 - s), t * t * t};
    for (int i = 0; i < 4; i++) {
        indices[i] = (int)CLAMP(floor(place) - 1 + i, 0, length - 1);
        weights[i] = all[i] / 6;
    }
}

static void sample_column(const Band *band, double x, double y, int width, float *result)
{
    int columns[4], rows[4];
    double across[4], down[4];
    spline_weights(x, band->bins, columns, across);
    spline_weights(y, band->rows, rows, down);
    for (int64_t view = 0; view < band->arc.count; view++) {
        double sum = 0;
        for (int j = 0; j < 4; j++)
            for (int i = 0; i < 4; i++)
                sum += down[j] * across[i] *
                       band->values[(view * band->rows + rows[j]) * band->bins + columns[i]];
        result[view * width] = (float)sum;
    }
}

/* The squared slope of the difference between opposite rays, over that of the rays themselves. */
static double mismatch(const Band *band, int reach, double roll, double center)
{
    int width = 2 * reach + 1;
    double cosine = cos(roll * SL_PI / 180), sine = sin(roll * SL_PI / 180) / band->aspect;
    for (int u = -reach; u <= reach; u++)
        sample_column(band, center + u * cosine, band->center_row + u * sine, width,
                      band->line + reach + u);
    double squares = 0, energy = 0;
    for (int u = -reach; u <= reach; u++)
        sl_shear_column(band->line + reach - u, width, &band->arc,
                        180 - 2 * atan(u * band->spread) * 180 / SL_PI, band->opposite + reach + u);
    for (int u = 2 - reach; u <= reach - 2; u++) {
        double apart = 180 - 2 * atan((u - 2) * band->spread) * 180 / SL_PI;
        for (int64_t view = 0; view < band->arc.count; view++) {
            if (!band->arc.is_closed && band->stops[view].degrees + apart > band->arc.span)
                break;
            const float *own = band->line + view * width + reach + u,
                        *other = band->opposite + view * width + reach + u;
            double slope = (double)own[2] + own[1] - own[-1] - own[-2];
            double opposite = (double)other[2] + other[1] - other[-1] - other[-2];
            squares += pow(slope - opposite, 2);
            energy += slope * slope + opposite * opposite;
        }
    }
    return energy > 0 ? squares / energy : 1;
}

/* Steps the roll (0) or the offset of the centre (1) for as long as the mismatch falls. */
static void descend(const Band *band, int reach, double *point, int which, double step,
                    double limit, double *least)
{
    for (int sign = -1; sign <= 1; sign += 2)
        for (bool has_moved = true; has_moved;) {
            double trial[] = {point[0], point[1]};
            trial[which] += sign * step;
            double found = fabs(trial[which]) <= limit
                               ? mismatch(band, reach, trial[0], band->center + trial[1])
                               : INFINITY;
            has_moved = found < *least;
            *least = fmin(found, *least);
            point[which] = has_moved ? trial[which] : point[which];
        }
}

SlStatus sl_fan_roll_find(SlRun *run, const SlScanGeometry *geometry, SlRollCorrection *correction)
{
    *correction = (SlRollCorrection){0};
    int factor = (int)sl_divide_up(geometry->bins, COLUMNS + COLUMNS / 2);
    double half =
        geometry->bins / 2.0 * tan(MAX_ROLL * SL_PI / 180) / geometry->aspect + 2.5 * factor;
    int64_t first = (int64_t)CLAMP(geometry->center_row - half, 0, geometry->rows);
    int64_t end = (int64_t)CLAMP(geometry->center_row + half + 1, 0, geometry->rows);
    g_auto(Band) band = {.bins = geometry->bins / factor,
                         .rows = (int)(end - first) / factor,
                         .factor = factor,
                         .center = (geometry->center + 0.5) / factor - 0.5,
                         .center_row = (geometry->center_row - (double)first + 0.5) / factor - 0.5,
                         .spread = geometry->spread * factor,
                         .aspect = geometry->aspect};
    int reach = (int)fmin(band.center, band.bins - 1 - band.center) - 2;
    double room = fmin(band.center_row, band.rows - 1 - band.center_row);
    SL_TRY(group_views(&geometry->angles.full_turn, &band));
    if (reach < 8 || room < 2 || band.arc.count < 8)
        return SL_OK;
    int64_t samples = (int64_t)band.arc.count * band.bins;
    SL_TRY(SL_ALLOCATE_ZEROED(band.values, samples * band.rows));
    SL_TRY(SL_ALLOCATE(band.line, 2 * samples));
    band.opposite = band.line + samples;
    SL_TRY(read_band(run, first, &band));
    if (band.arc.is_closed)
        remove_means(&band);

    double widest = fmin(MAX_ROLL, atan(room * band.aspect / reach) * 180 / SL_PI);
    double point[] = {0, 0}, least = mismatch(&band, reach, 0, band.center);
    for (int halving = 1; halving < 5; halving++)
        descend(&band, reach, point, 1, ldexp(1, -halving), 2, &least);
    double present = least;
    for (int halving = 0; halving < 5; halving++) {
        descend(&band, reach, point, 0, ldexp(ROLL_STEP, -halving), widest, &least);
        descend(&band, reach, point, 1, ldexp(0.5, -halving), 2, &least);
    }
    if (least < (MAX_MISMATCH_SHARE - least) * present)
        *correction = (SlRollCorrection){point[0], point[1] * factor};
    return SL_OK;
}
