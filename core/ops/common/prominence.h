/* Prominent peaks of a plane, by the rules of scikit-image's hough_line_peaks. */
#pragma once

#include "core/engine/run.h"
#include "core/ops/common/plateaus.h"

/* More would hide the picture. The table has them all. */
#define SL_MAX_PEAK_OVERLAYS 2000

typedef struct {
    const float *plane; /* on the device */
    int width, height, reach_x, reach_y;
    double threshold;    /* a share of the maximum */
    int64_t max_peaks;   /* or SL_AUTO_INTEGER for all */
    bool is_accumulator; /* of lines: past one side it continues at the other, upside down */
    bool is_absolute;    /* the threshold is no share, but a value */
} SlPeakSearch;

/* Into an empty list: all pixels above `threshold` that nothing within reach exceeds, the highest
 * first. */
SlStatus sl_find_maxima(SlRun *run, const SlPeakSearch *search, float threshold, SlMaxima *maxima);

/* Replaces the content of `peaks`. */
SlStatus sl_find_peaks(SlRun *run, const SlPeakSearch *search, SlMaxima *peaks);

/* Shows a limit of `auto` as the number of peaks. */
void sl_hint_peak_limit(SlRun *run, const SlPeakSearch *search, const SlMaxima *peaks);
