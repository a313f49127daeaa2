#include "core/ops/measure/strongest-ring.h"

#include "core/ops/common/beam-stop.h"

#include <stdlib.h>

/* How many rings away the two sides are taken, for sharp lines and up to broad halos. */
#define MIN_REACH 6
#define MAX_REACH 192
/* A single spot raises its ring by fewer standard errors than this. */
#define SPOT_ERRORS 5

typedef struct {
    double mean, variance, count;
} Level;

/* Of the rings up to `half` away from `index`. NaN if they are empty. */
static Level level_at(const SlRingSums *job, int index, int half)
{
    double sum = 0, scatter = 0, count = 0;
    for (int i = sl_max(index - half, 0); i <= sl_min(index + half, job->rings - 1); i++) {
        SlRingTotal ring = job->totals[i];
        sum += ring.sum;
        scatter += ring.count > 0 ? fmax(ring.squares - ring.sum * ring.sum / ring.count, 0) : 0;
        count += ring.count;
    }
    return (Level){sum / count, scatter / count, count};
}

/* The standard error of the difference. A spot or a shadow also changes the variance around the
 * ring, and the error that this adds counts several times. */
static double doubt(Level top, Level side)
{
    double error = sqrt(top.variance / top.count + side.variance / side.count);
    double added = sqrt(fabs(top.variance - side.variance) / fmin(top.count, side.count));
    return error + SPOT_ERRORS * added;
}

/* The rim of a beam stop is a step up, after which the scattering falls again. */
static bool is_beam_stop(double inner, double top, double outer)
{
    return outer - inner > top - outer || (outer > 2 * fabs(inner) && outer > 0.05 * top);
}

/* Above the line between the sides, since a sloping background would shift a broad ring. */
static double find_centroid(const SlRingSums *job, int top, int reach)
{
    int half = reach / MIN_REACH - 1;
    double inner = level_at(job, top - reach, half).mean;
    double outer = level_at(job, top + reach, half).mean, slope = (outer - inner) / (2 * reach);
    double half_height = (level_at(job, top, half).mean + (inner + outer) / 2) / 2;
    double sum = 0, moment = 0;
    for (int side = -1; side <= 1; side += 2)
        for (int i = top + (side > 0); abs(i - top) <= reach; i += side) {
            double excess = level_at(job, i, half).mean - half_height - slope * (i - top);
            if (!(excess > 0))
                break;
            sum += excess;
            moment += excess * i;
        }
    return job->first_ring + moment / sum;
}

double sl_strongest_ring(const SlRingSums *job)
{
    double greatest = 0;
    int best = 0, best_reach = 0;
    /* Seen from within the shadow, all scattering beyond it is one broad ring. */
    int shadow = job->first_ring == 0 ? sl_beam_stop_radius(job->totals, job->rings) : 0;
    for (int reach = MIN_REACH; reach <= MAX_REACH; reach *= 2) {
        int half = reach / MIN_REACH;
        for (int i = reach + (reach > MIN_REACH ? shadow + half : 0); i + reach < job->rings; i++) {
            Level top = level_at(job, i, half);
            Level inner = level_at(job, i - reach, half), outer = level_at(job, i + reach, half);
            double height = top.mean - (inner.mean + outer.mean) / 2 -
                            fmax(doubt(top, inner), doubt(top, outer));
            if (height > greatest && top.mean > fmax(inner.mean, outer.mean) &&
                !is_beam_stop(inner.mean, top.mean, outer.mean)) {
                greatest = height;
                best = i;
                best_reach = reach;
            }
        }
    }
    return best_reach > 0 ? find_centroid(job, best, best_reach) : NAN;
}
