/* Taking a background away: a local mean, or one on a coarse grid of blocks. Along an axis of n
 * voxels in m blocks, block i starts at the voxel i n / m, rounded to the nearest. */
#pragma once

#include "kernels/runtime/voxels.h"

SL_INLINE int sl_block_start(int64_t block, int64_t blocks, int64_t length)
{
    return (int)((2 * block * length + blocks) / (2 * blocks));
}

/* The mean of the finite values inside each block, which spans all slices; NaN if there are none.
 */
typedef struct {
    SlVoxels voxels; /* floats */
    int columns, rows;
    float *result;
} SlBlockMeans;

SL_INLINE float sl_block_mean(const SlBlockMeans *job, int column, int row)
{
    SlExtent extent = job->voxels.extent;
    int left = sl_block_start(column, job->columns, extent.width);
    int right = sl_block_start(column + 1, job->columns, extent.width);
    int top = sl_block_start(row, job->rows, extent.height);
    int bottom = sl_block_start(row + 1, job->rows, extent.height);
    double sum = 0, count = 0;
    for (int64_t z = 0; z < extent.depth; z++)
        for (int y = top; y < bottom; y++)
            for (int pixel = y * extent.width + left; pixel < y * extent.width + right; pixel++) {
                float value = ((const float *)job->voxels.values)[z * job->voxels.stride + pixel];
                if (sl_is_finite(value) && sl_voxel_is_inside(&job->voxels, z, pixel)) {
                    sum += value;
                    count++;
                }
            }
    return count > 0 ? (float)(sum / count) : NAN;
}

/* Two neighbouring blocks, and the second one's share. Beyond the outermost centres that lies
 * outside 0 to 1, so that a slope goes on to the edge. */
typedef struct {
    int first, second;
    float share;
} SlBlockPair;

SL_INLINE SlBlockPair sl_blocks_about(int64_t voxel, int blocks, int64_t length)
{
    double position = ((double)voxel + 0.5) * blocks / (double)length - 0.5;
    int first = blocks == length ? (int)voxel : sl_max(sl_min((int)position, blocks - 2), 0);
    int second = blocks == length || blocks == 1 ? first : first + 1;
    SlBlockPair pair = {first, second, second > first ? (float)(position - first) : 0};
    return pair;
}

/* One plane less a background, which is interpolated within two coarse planes and between them. */
typedef struct {
    const float *source;
    float *result;
    int width, height;
    const SlBlockPair *across, *down; /* for each column, and for each row */
    const float *first, *second;
    int columns; /* of those */
    float share; /* of the second */
} SlSubtractBackground;

SL_INLINE float sl_between(float first, float second, float share)
{
    return share != 0 ? first + share * (second - first) : first;
}

SL_INLINE float sl_coarse_sample(const float *plane, int columns, SlBlockPair x, SlBlockPair y)
{
    const float *above = plane + (int64_t)y.first * columns;
    const float *below = plane + (int64_t)y.second * columns;
    return sl_between(sl_between(above[x.first], above[x.second], x.share),
                      sl_between(below[x.first], below[x.second], x.share), y.share);
}

SL_INLINE float sl_less_background(const SlSubtractBackground *job, int x, int y)
{
    float level = sl_coarse_sample(job->first, job->columns, job->across[x], job->down[y]);
    if (job->share != 0)
        level = sl_between(
            level, sl_coarse_sample(job->second, job->columns, job->across[x], job->down[y]),
            job->share);
    return job->source[y * job->width + x] - level;
}

/* source - sums / weights, and 0 where that is no more than the rounding of the sums. */
typedef struct {
    const float *source, *sums, *weights;
    float *result;
    int64_t count;
} SlLocalContrast;

SL_INLINE float sl_local_contrast_at(const SlLocalContrast *job, int64_t index)
{
    float mean = job->sums[index] / sl_maxf(job->weights[index], FLT_MIN);
    float contrast = job->source[index] - mean;
    return fabsf(contrast) <= 64 * FLT_EPSILON * fabsf(mean) ? 0 : contrast;
}
