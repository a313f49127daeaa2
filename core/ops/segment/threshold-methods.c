#include "core/ops/segment/threshold-methods.h"

#include <math.h>
#include <stdbool.h>

#define MAX_LI_ITERATIONS 10000

/* Of the bins' indices. */
typedef struct {
    double count, sum, squared_counts;
} Moments;

static void add_bin(Moments *moments, const SlLevels *levels, int bin)
{
    double count = (double)levels->counts[bin];
    moments->count += count;
    moments->sum += count * bin;
    moments->squared_counts += count * count;
}

static Moments moments_below(const SlLevels *levels, int end)
{
    Moments moments = {0};
    for (int bin = 0; bin < end; bin++)
        add_bin(&moments, levels, bin);
    return moments;
}

static double mean_above(Moments all, Moments below)
{
    return (all.sum - below.sum) / (all.count - below.count);
}

/* Minimum cross entropy, by the iteration of Li and Tam (1998), on the values above the least. */
double sl_threshold_li(const SlLevels *levels)
{
    Moments all = moments_below(levels, levels->bins);
    double level = all.sum / all.count, before = -1;
    for (int i = 0; i < MAX_LI_ITERATIONS && fabs(level - before) > 0.5; i++) {
        before = level;
        Moments below = moments_below(levels, (int)level + 1);
        if (below.sum == 0 || below.count == all.count)
            break;
        double low = below.sum / below.count, high = mean_above(all, below);
        level = (low - high) / (log(low) - log(high));
    }
    return levels->first + levels->step * level;
}

/* Zack et al. (1977): the bin farthest below the line from the peak to the end of its longer tail.
 */
double sl_threshold_triangle(const SlLevels *levels)
{
    const int64_t *counts = levels->counts;
    int peak = 0, last = levels->bins - 1, best = 0;
    for (int bin = 0; bin <= last; bin++)
        peak = counts[bin] > counts[peak] ? bin : peak;
    bool is_flipped = peak < last - peak;
    int width = is_flipped ? last - peak : peak;
    double farthest = -INFINITY;
    for (int i = 0; i < width; i++) {
        int bin = is_flipped ? last - i : i;
        double distance = (double)counts[peak] * i - (double)counts[bin] * width;
        best = distance > farthest ? bin : best;
        farthest = fmax(farthest, distance);
    }
    return levels->first + levels->step * best;
}

/* Yen et al. (1995): the greatest entropic correlation of the two classes. */
double sl_threshold_yen(const SlLevels *levels)
{
    Moments all = moments_below(levels, levels->bins), above = {0};
    double greatest = 0;
    int best = 0;
    for (int bin = levels->bins - 2; bin >= 0; bin--) {
        add_bin(&above, levels, bin + 1);
        double below_squares = fmax(all.squared_counts - above.squared_counts, 1);
        double score = pow((all.count - above.count) * above.count, 2) /
                       (below_squares * above.squared_counts);
        best = score >= greatest ? bin : best;
        greatest = fmax(greatest, score);
    }
    return levels->first + levels->step * best;
}

/* Ridler and Calvard (1978): the first bin that lies halfway between the means on its two sides. */
double sl_threshold_isodata(const SlLevels *levels)
{
    Moments all = moments_below(levels, levels->bins), below = {0};
    int bin = 0;
    for (; bin < levels->bins - 2; bin++) {
        add_bin(&below, levels, bin);
        if ((below.sum / below.count + mean_above(all, below)) / 2 < bin + 1)
            break;
    }
    return levels->first + levels->step * bin;
}
