#include "core/ops/tomography/views.h"

#include "core/data/list.h"
#include "kernels/tomography/stripes.h"

/* A speck differs from the median by this many times what the row's values do on average. */
#define SPECK_RATIO 5.0

void sl_views_clear(SlViews *views)
{
    g_clear_pointer(&views->values, g_free);
}

static void add_row(float *sums, const float *row, int bins, double weight)
{
    for (int x = 0; weight != 0 && x < bins; x++)
        sums[x] += (float)weight * row[x];
}

static void find_means(const SlViews *views, float *means)
{
    for (int64_t row = 0; row < views->rows; row++)
        add_row(means, views->values + row * views->bins, views->bins, 1.0 / views->rows);
}

/* Dead pixels, strong stripes and hits would outweigh the sample's slopes. They are replaced by the
 * median, and the other values stay, since medians are noisier than means. */
static SlStatus clean(SlViews *views)
{
    int bins = views->bins;
    g_autofree float *medians = NULL;
    SL_TRY(SL_ALLOCATE(medians, bins));
    float largest = 0;
    for (int64_t i = 0; i < views->rows; i++) {
        float *row = views->values + i * bins;
        double limit = 0;
        for (int x = 0; x < bins; x++) {
            medians[x] = sl_median_about(row, bins, x);
            limit += fabsf(row[x] - medians[x]);
        }
        limit *= SPECK_RATIO / bins;
        for (int x = 0; x < bins; x++) {
            row[x] = fabsf(row[x] - medians[x]) > limit ? medians[x] : row[x];
            largest = sl_maxf(fabsf(row[x]), largest);
        }
    }
    for (int64_t i = 0; i < (int64_t)views->rows * bins; i++)
        views->values[i] = largest > 0 && sl_is_finite(largest) ? views->values[i] / largest : 0;
    return SL_OK;
}

SlStatus sl_views_resample(SlViews *views, const float *sinogram, const SlArc *arc)
{
    SL_TRY(SL_ALLOCATE_ZEROED(views->values, (int64_t)views->rows * views->bins));
    double room = fmin(arc->span - (views->rows - 1) * views->step, views->step - arc->step);
    int merged = (int)CLAMP(room / arc->step + 1.01, 1, arc->count);
    const SlStop *stops = arc->stops;
    int next = 1;
    for (int64_t i = 0; i < views->rows; i++) {
        for (int j = 0; j < merged; j++) {
            double degrees = (double)i * views->step + j * arc->step;
            while (next < arc->count - 1 && stops[next].degrees < degrees)
                next++;
            double gap = stops[next].degrees - stops[next - 1].degrees;
            double share = gap > 0 ? CLAMP((degrees - stops[next - 1].degrees) / gap, 0, 1) : 0;
            for (int side = 0; side < 2; side++)
                add_row(views->values + i * views->bins,
                        sinogram + (int64_t)stops[next - 1 + side].row * views->bins, views->bins,
                        (side ? share : 1 - share) / merged);
        }
    }
    return clean(views);
}

SlStatus sl_views_remove_means(SlViews *views)
{
    g_autofree float *means = NULL;
    SL_TRY(SL_ALLOCATE_ZEROED(means, views->bins));
    find_means(views, means);
    for (int64_t row = 0; row < views->rows; row++)
        add_row(views->values + row * views->bins, means, views->bins, -1);
    return SL_OK;
}

void sl_views_blend(const SlViews *views, double row, double sigma, float *result)
{
    int first = (int)CLAMP(ceil(row - 3 * sigma), 0, views->rows - 1);
    int last = (int)CLAMP(floor(row + 3 * sigma), 0, views->rows - 1);
    double sum = 0, moment = 0, inertia = 0;
    for (int i = first; i <= last; i++) {
        double weight = exp(-pow((i - row) / sigma, 2) / 2);
        sum += weight;
        moment += weight * (i - row);
        inertia += weight * pow(i - row, 2);
    }
    double determinant = sum * inertia - moment * moment;
    memset(result, 0, (size_t)views->bins * sizeof *result);
    for (int i = first; i <= last; i++) {
        double weight = exp(-pow((i - row) / sigma, 2) / 2);
        add_row(result, views->values + (int64_t)i * views->bins, views->bins,
                first < last ? weight * (inertia - moment * (i - row)) / determinant : 1);
    }
}
