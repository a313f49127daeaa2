/* The low-pass filter of Paganin et al. (2002): 1 / (1 + (length_x u)^2 + (length_y v)^2) at the
 * frequencies u and v in radians per pixel. Edges are repeated outwards.
 *
 * Along y the response is sampled at 2 reach frequencies, which gives taps from -reach to reach
 * with the two outermost halved. A row thus depends on the rows within reach alone, and comes out
 * the same whichever others are filtered with it. */
#pragma once

#include "kernels/runtime/common.h"

typedef struct {
    const float *source;
    float *result;
    int64_t planes;
    int width, height;         /* of the source */
    int first_row, rows;       /* those that the result holds */
    double length_x, length_y; /* pixels */
    int least_reach;
} SlPaganin;

/* Under a short length, the cut at the Nyquist frequency leaves a ripple that reaches this far. */
#define SL_PAGANIN_RIPPLE 64

/* The taps fall as exp(-distance / length), so all but 5e-5 of their sum lies within 10 lengths. */
SL_INLINE int sl_paganin_reach(double length, int least)
{
    return sl_fft_length(2 * sl_max((int)ceil(10 * length), least)) / 2;
}

/* For a slice of a scan, so few rows are wanted that only rows are transformed, and the taps along
 * y are applied as they are. */
SL_INLINE bool sl_paganin_is_direct(const SlPaganin *job)
{
    return job->rows <= 16 && job->planes >= 16;
}

/* A power of 2 times 1, 3, 5, 7 or 9. Transforms with more odd factors take up to twice as long. */
SL_INLINE int sl_paganin_length(int least)
{
    int unit = 2;
    while (16 * unit < least)
        unit *= 2;
    int count = (int)sl_divide_up(least, unit);
    return unit * (count + (count > 9 && count % 2));
}

/* The array that is transformed. The result's first sample lies at (left, reach). */
typedef struct {
    int width, height, left, reach;
} SlPaganinPadding;

SL_INLINE SlPaganinPadding sl_paganin_padding(const SlPaganin *job)
{
    int width =
        sl_paganin_length(job->width + 2 * sl_paganin_reach(job->length_x, job->least_reach));
    int reach = sl_paganin_reach(job->length_y, job->least_reach);
    int height = job->rows + 2 * reach;
    SlPaganinPadding padding = {width,
                                sl_paganin_is_direct(job) ? height : sl_paganin_length(height),
                                (width - job->width) / 2, reach};
    return padding;
}

/* At frequency `column` of the padded width and `row` of 2 reach. Also scales all the FFTs. */
SL_INLINE float sl_paganin_gain(const SlPaganin *job, SlPaganinPadding padding, int column, int row)
{
    double u = job->length_x * 2 * SL_PI * column / padding.width;
    double v = job->length_y * SL_PI * sl_min(row, 2 * padding.reach - row) / padding.reach;
    double scale =
        2.0 * padding.reach * padding.width * (sl_paganin_is_direct(job) ? 1 : padding.height);
    return (float)(1 / ((1 + u * u + v * v) * scale));
}

/* Of the tap at a distance in rows. */
SL_INLINE float sl_paganin_share(SlPaganinPadding padding, int distance)
{
    return distance < padding.reach ? 1 : (distance == padding.reach ? 0.5F : 0);
}

/* Which of the 2 reach taps lies in a row of the padded array, and its share there. */
typedef struct {
    int index;
    float share;
} SlPaganinTap;

SL_INLINE SlPaganinTap sl_paganin_tap(SlPaganinPadding padding, int row)
{
    int distance = sl_min(row, padding.height - row);
    SlPaganinTap tap = {sl_min(distance, padding.reach), sl_paganin_share(padding, distance)};
    return tap;
}
