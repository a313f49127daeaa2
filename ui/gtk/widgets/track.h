/* How a position from 0 to 1 along a slider stands for a value. */
#pragma once

#include "core/data/number.h"

typedef struct {
    double min, max;
    bool is_logarithmic, is_integer;
    /* With a `detail` above 0, values lie evenly within that of `focus`, and ever further apart
     * beyond. */
    double focus, detail;
} SlTrack;

/* Rounded to the digits that a pointer can tell apart. */
double sl_track_value(SlTrack track, double position);

/* Values off the track go to its nearer end. */
double sl_track_position(SlTrack track, double value);

/* Rounds to the largest power of ten that is no more than `resolution`. */
double sl_round_to_resolution(double value, double resolution);

/* Whole numbers, which are counts and labels, in full; others to the digits of a float32. */
SlNumberText sl_number_format_readout(double value);

/* Exact where that is short enough for a number field. */
SlNumberText sl_number_format_short(double value);
