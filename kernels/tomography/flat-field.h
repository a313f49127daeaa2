/* From a detector's counts to line integrals. */
#pragma once

#include "kernels/runtime/common.h"

/* How far along its row a bad sample looks for good ones. */
#define SL_REPAIR_REACH 8

/* (source - dark) / (flat - dark). Row r of the source uses row r mod field_rows of the fields. */
typedef struct {
    const float *source, *flat, *dark;
    float *result;
    int width;
    int64_t rows, field_rows;
    /* Host. [0]: dead pixels of the fields, each once. [1]: bad samples at the other pixels. */
    int64_t *counts;
} SlFlatField;

SL_INLINE bool sl_is_live_pixel(float flat, float dark)
{
    return flat > dark && sl_is_finite(flat - dark);
}

SL_INLINE bool sl_is_good_sample(float value, float flat, float dark)
{
    return sl_is_live_pixel(flat, dark) && value >= dark &&
           sl_is_finite((value - dark) / (flat - dark));
}

/* A sample at the dark level between brighter ones was dead or clipped, and has no logarithm. A run
 * of them is the shadow of something opaque. */
SL_INLINE bool sl_needs_repair(const float *row, const float *flat, const float *dark, int x,
                               int width)
{
    int left = x > 0 ? x - 1 : sl_min(1, width - 1), right = x + 1 < width ? x + 1 : left;
    return !sl_is_good_sample(row[x], flat[x], dark[x]) ||
           (row[x] == dark[x] && row[left] > dark[left] && row[right] > dark[right]);
}

/* The mean transmission of the nearest good samples to either side. With none in reach, a dead
 * pixel transmits everything and a sample below the dark field nothing. */
SL_INLINE float sl_repair_sample(const float *row, const float *flat, const float *dark, int x,
                                 int width)
{
    float sum = 0, count = 0;
    for (int side = -1; side <= 1; side += 2) {
        for (int step = 1; step <= SL_REPAIR_REACH; step++) {
            int other = x + side * step;
            if (other >= 0 && other < width &&
                sl_is_good_sample(row[other], flat[other], dark[other])) {
                sum += (row[other] - dark[other]) / (flat[other] - dark[other]);
                count++;
                break;
            }
        }
    }
    if (count > 0)
        return sum / count;
    return sl_is_live_pixel(flat[x], dark[x]) && row[x] <= dark[x] ? 0.0F : 1.0F;
}

/* Refers transmission that was found with the early flat field to one that drifts towards the late.
 * Frame z of the transmission has the share start + z step of the late one, within 0 and 1. */
typedef struct {
    float *transmission;
    const float *early, *late, *dark; /* a frame each */
    int64_t frames, frame_pixels, first_frame;
    double start, step;
} SlFollowDrift;

SL_INLINE float sl_drift_share(const SlFollowDrift *job, int64_t frame)
{
    return (float)fmin(fmax(job->start + (double)(job->first_frame + frame) * job->step, 0.0), 1.0);
}

SL_INLINE float sl_drift_gain(float early, float late, float dark, float share)
{
    bool is_live = sl_is_live_pixel(early, dark) && sl_is_live_pixel(late, dark);
    return is_live ? (early - dark) / ((1 - share) * (early - dark) + share * (late - dark)) : 1;
}
