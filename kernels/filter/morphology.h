/* The least or greatest value under a flat footprint, which is given as a list of rows. */
#pragma once

#include "kernels/runtime/voxels.h"

/* The voxels from x - reach to x + reach of the row at (y + dy, z + dz). */
typedef struct {
    int dz, dy, reach;
} SlChord;

/* Voxels that are outside or NaN take no part, and keep their values. */
typedef struct {
    SlVoxels voxels;       /* floats */
    const SlChord *chords; /* host: at least one */
    int chord_count;
    bool is_dilation;
    int64_t first_slice, slices; /* of the result, among those of the source */
    float *result;
    int64_t result_stride;
    const float *minuend; /* laid out as the result, which is then taken from it; or NULL */

    /* A separable footprint takes two passes. The first is unfinished, and the second reads its
     * result, one dense slice for each of the source's, in place of the values. */
    bool is_unfinished;
    const float *first_pass;
} SlErode;

/* A dilation is the erosion of the negated values. */
SL_INLINE float sl_erosion_input(const SlErode *job, int64_t z, int pixel)
{
    if (job->first_pass)
        return job->first_pass[z * sl_extent_pixels(job->voxels.extent) + pixel];
    float value = ((const float *)job->voxels.values)[z * job->voxels.stride + pixel];
    value = sl_minf(job->is_dilation ? -value : value, INFINITY);
    return sl_voxel_is_inside(&job->voxels, z, pixel) ? value : INFINITY;
}

/* `slice` counts in the result. */
SL_INLINE float sl_erosion_output(const SlErode *job, int64_t slice, int pixel, float least)
{
    if (job->is_unfinished)
        return least;
    int64_t z = job->first_slice + slice;
    float own = ((const float *)job->voxels.values)[z * job->voxels.stride + pixel];
    bool takes_part = !isnan(own) && sl_voxel_is_inside(&job->voxels, z, pixel);
    float value = !takes_part ? own : job->is_dilation ? -least : least;
    return job->minuend ? job->minuend[slice * job->result_stride + pixel] - value : value;
}

SL_INLINE int sl_widest_reach(const SlErode *job)
{
    int reach = 0;
    for (int i = 0; i < job->chord_count; i++)
        reach = sl_max(reach, job->chords[i].reach);
    return reach;
}
