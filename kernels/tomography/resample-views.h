/* Resampling projections, to undo a detector's roll or the shifts of single views. */
#pragma once

#include "kernels/runtime/common.h"

/* Result pixel (x, y) of a plane reads the source at (xx x + xy y + x0, yx x + yy y + y0), plus the
 * view's shift. The edges are repeated. */
typedef struct {
    const float *source;
    float *result;
    int64_t views;
    int channels, width, rows, result_rows;
    double xx, xy, x0, yx, yy, y0;
    const float *shifts; /* x and y for each view, or NULL */
} SlResampleViews;

/* Catmull-Rom, since linear interpolation along the detector would blur the slice. */
SL_INLINE float sl_cubic_in_row(const float *row, int width, int left, float share)
{
    float a = row[sl_clamp(left - 1, 0, width - 1)], b = row[sl_clamp(left, 0, width - 1)];
    float c = row[sl_clamp(left + 1, 0, width - 1)], d = row[sl_clamp(left + 2, 0, width - 1)];
    float curve = 2 * a - 5 * b + 4 * c - d + share * (3 * (b - c) + d - a);
    return share > 0 ? b + 0.5F * share * (c - a + share * curve) : b;
}

/* `line` counts the result's rows through all its planes. */
SL_INLINE float sl_resample_view(const SlResampleViews *job, int64_t line, int column)
{
    int64_t plane = line / job->result_rows, view = plane / job->channels;
    int row = (int)(line % job->result_rows);
    double x = job->xx * column + job->xy * row + job->x0;
    double y = job->yx * column + job->yy * row + job->y0;
    x = fmin(fmax(x + (job->shifts ? job->shifts[2 * view] : 0), 0.0), job->width - 1.0);
    y = fmin(fmax(y + (job->shifts ? job->shifts[2 * view + 1] : 0), 0.0), job->rows - 1.0);
    int left = (int)x, top = (int)y;
    float across = (float)(x - left), down = (float)(y - top);
    const float *upper = job->source + (plane * job->rows + top) * job->width;
    float value = sl_cubic_in_row(upper, job->width, left, across);
    if (down > 0)
        value += down * (sl_cubic_in_row(upper + job->width, job->width, left, across) - value);
    return value;
}
