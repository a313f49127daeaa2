#include "ui/gtk/widgets/track.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* More positions than a slider has pixels. */
#define POSITIONS 400

/* A logarithmic track that starts at or below zero spans three decades above its start. */
#define RATIO_FROM_ZERO 1000

#define FIELD_CHARACTERS 8

/* value = min + (max - min) (e^(k position) - 1) / (e^k - 1), which is linear as k tends to 0. */
static double curvature(SlTrack track)
{
    if (!track.is_logarithmic)
        return 0;
    return log(track.min > 0 ? track.max / track.min : RATIO_FROM_ZERO);
}

/* Positions on a track with a focus are even in this. */
static double spread(SlTrack track, double value)
{
    return asinh((value - track.focus) / track.detail);
}

static double exact_value(SlTrack track, double position)
{
    if (track.detail > 0)
        return track.focus + track.detail * sinh((1 - position) * spread(track, track.min) +
                                                 position * spread(track, track.max));
    double k = curvature(track);
    return track.min +
           (track.max - track.min) * (k > 0 ? expm1(k * position) / expm1(k) : position);
}

double sl_round_to_resolution(double value, double resolution)
{
    if (!(resolution > 0) || !isfinite(resolution))
        return value;
    double exponent = floor(log10(resolution));
    double power = pow(10, fabs(exponent));
    return exponent < 0 ? round(value * power) / power : round(value / power) * power;
}

double sl_track_value(SlTrack track, double position)
{
    if (position <= 0 || position >= 1)
        return position <= 0 ? track.min : track.max;
    double value = exact_value(track, position);
    double resolution = exact_value(track, position + 1.0 / POSITIONS) - value;
    value = sl_round_to_resolution(value, track.is_integer ? fmax(resolution, 1) : resolution);
    return CLAMP(value, track.min, track.max);
}

double sl_track_position(SlTrack track, double value)
{
    if (!(value > track.min) || value >= track.max)
        return value > track.min ? 1 : 0;
    if (track.detail > 0)
        return (spread(track, value) - spread(track, track.min)) /
               (spread(track, track.max) - spread(track, track.min));
    double share = (value - track.min) / (track.max - track.min);
    double k = curvature(track);
    return k > 0 ? log1p(share * expm1(k)) / k : share;
}

SlNumberText sl_number_format_readout(double value)
{
    bool is_whole = value == floor(value) && fabs(value) < 1e15;
    return sl_number_format_digits(value, is_whole ? DBL_DIG : FLT_DIG + 1);
}

SlNumberText sl_number_format_short(double value)
{
    SlNumberText number = sl_number_format(value);
    for (int digits = 6; digits >= 3 && strlen(number.text) > FIELD_CHARACTERS; digits--)
        number = sl_number_format_digits(value, digits);
    return number;
}
