/* Sums over boxes: for normalised correlation, and for pooling. */
#pragma once

#include "kernels/runtime/common.h"

/* Sums slide over this many places and then start afresh, so that rounding does not build up. */
#define SL_SLIDE_ROWS 64
#define SL_SLIDE_COLUMNS 8

/* Divides the correlation with a template of mean 0 and length 1 by the length of each window's
 * deviations from its mean. */
typedef struct {
    const float *source;
    float *scores; /* (height - box_height + 1) rows of (width - box_width + 1) */
    int width, height, box_width, box_height;
    double least_length; /* a flatter window scores 0 */
} SlNormalizeMatches;

typedef struct __attribute__((aligned(16))) {
    double sum, squares;
} SlWindowSums;

SL_INLINE void sl_slide_down(const SlNormalizeMatches *job, int x, int top, SlWindowSums *columns)
{
    int end = sl_min(top + SL_SLIDE_ROWS, job->height - job->box_height + 1);
    SlWindowSums sums = {0, 0};
    for (int y = top; y < end + job->box_height - 1; y++) {
        int first = y - job->box_height + 1;
        double entering = job->source[y * job->width + x];
        double leaving = first > top ? job->source[(first - 1) * job->width + x] : 0;
        sums.sum += entering - leaving;
        sums.squares += entering * entering - leaving * leaving;
        if (first >= top)
            columns[first * job->width + x] = sums;
    }
}

SL_INLINE void sl_slide_across(const SlNormalizeMatches *job, const SlWindowSums *columns, int left,
                               int y)
{
    int width = job->width - job->box_width + 1;
    double share = 1 / ((double)job->box_width * job->box_height);
    SlWindowSums sums = {0, 0};
    columns += (int64_t)y * job->width;
    for (int x = left; x < left + job->box_width - 1; x++) {
        sums.sum += columns[x].sum;
        sums.squares += columns[x].squares;
    }
    for (int x = left; x < sl_min(left + SL_SLIDE_COLUMNS, width); x++) {
        sums.sum += columns[x + job->box_width - 1].sum;
        sums.squares += columns[x + job->box_width - 1].squares;
        double spread = sums.squares - sums.sum * sums.sum * share;
        float *score = &job->scores[y * width + x];
        *score = spread > job->least_length * job->least_length
                     ? sl_minf(sl_maxf(*score / (float)sqrt(spread), -1), 1)
                     : 0;
        sums.sum -= columns[x].sum;
        sums.squares -= columns[x].squares;
    }
}

/* From the corner of its first pixel. */
typedef struct {
    double x, y, width, height;
} SlRoi;

/* The mean of the finite values in each of grid x grid cells, or NaN. A cell covers every pixel
 * that it touches. */
typedef struct {
    const float *source;
    int width, height;
    const SlRoi *rois;
    int roi_count, channels, grid; /* the channels are those of the result */
    bool is_sensitive;             /* cell (i, j) of channel c reads plane (c grid + i) grid + j */
    float *means;                  /* (roi, channel, i, j) */
} SlPoolRois;

SL_INLINE int sl_cell_edge(double start, double length, int cell, int grid, bool is_end, int limit)
{
    double edge = start + length * cell / grid;
    return (int)fmin(fmax(is_end ? ceil(edge) : floor(edge), 0.0), 1.0 * limit);
}

/* Adds every `step`th column of a cell, from its column `first`. */
SL_INLINE void sl_add_cell(const SlPoolRois *job, int64_t index, int first, int step, double *sum,
                           double *count)
{
    int grid = job->grid, cell = (int)(index % ((int64_t)job->channels * grid * grid));
    int i = cell / grid % grid, j = cell % grid;
    SlRoi roi = job->rois[index / grid / grid / job->channels];
    int left = sl_cell_edge(roi.x, roi.width, j, grid, false, job->width);
    int width = sl_cell_edge(roi.x, roi.width, j + 1, grid, true, job->width) - left;
    int top = sl_cell_edge(roi.y, roi.height, i, grid, false, job->height);
    int height = sl_cell_edge(roi.y, roi.height, i + 1, grid, true, job->height) - top;
    int64_t plane = job->is_sensitive ? cell : cell / grid / grid;
    const float *corner = job->source + (plane * job->height + top) * job->width + left;
    for (int y = 0; y < height; y++) {
        for (int x = first; x < width; x += step) {
            float value = corner[y * job->width + x];
            *sum += sl_is_finite(value) ? value : 0;
            *count += sl_is_finite(value);
        }
    }
}

SL_INLINE int64_t sl_cell_count(const SlPoolRois *job)
{
    return (int64_t)job->roi_count * job->channels * job->grid * job->grid;
}
