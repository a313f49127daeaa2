/* Filtered back-projection through one matrix for each view (Feldkamp, Davis and Kress 1984).
 *
 * A voxel lies at x = column - (width - 1) / 2, y = row - (height - 1) / 2 and z = slice - the
 * slice of the source's plane, so y and z point down. */
#pragma once

#include "kernels/runtime/common.h"

/* From (x, y, z, 1) to w (column, row, 1). w is 1 on the axis and 0 at the source. */
typedef struct {
    float m[3][4];
} SlConeMatrix;

/* What the matrices depend on z for. Each allows a shorter loop than the next. */
typedef enum {
    SL_POSE_UPRIGHT, /* the row */
    SL_POSE_ROLLED,  /* the column too */
    SL_POSE_TILTED,  /* and w */
} SlConePose;

typedef struct {
    float share;   /* of the turn, with every constant factor */
    float radians; /* from the start of a short scan */
} SlViewWeight;

/* Multiplies each sample by its view's share, by the cosine of its ray's angle to the central one,
 * and in a short scan by Parker's weight. The result has no gaps between its views. */
typedef struct {
    const float *source;
    float *result;
    int64_t source_stride; /* between views */
    int views, first_row, rows, bins;
    const SlViewWeight *weights;
    float center, center_row; /* on the detector */
    float spread, row_spread; /* the tangent of the angle that a column and a row subtend */
    bool is_short;
    float surplus; /* half of what the short scan has beyond a half turn, in radians */
} SlWeighViews;

SL_INLINE float sl_parker_ramp(float way, float length)
{
    float sine = way < length ? sinf((float)(SL_PI / 2) * sl_maxf(way, 0) / length) : 1;
    return sine * sine;
}

/* The ray (beta, gamma) is measured again as (beta + pi - 2 gamma, -gamma), and the two weights sum
 * to 1 (Parker 1982). */
SL_INLINE float sl_column_weight(const SlWeighViews *job, int view, int bin)
{
    SlViewWeight weight = job->weights[view];
    if (!job->is_short)
        return weight.share;
    float gamma = atanf(((float)bin - job->center) * job->spread);
    return weight.share * sl_parker_ramp(weight.radians, 2 * (job->surplus + gamma)) *
           sl_parker_ramp((float)SL_PI + 2 * job->surplus - weight.radians,
                          2 * (job->surplus - gamma));
}

SL_INLINE float sl_ray_cosine(const SlWeighViews *job, int row, int bin)
{
    float u = ((float)bin - job->center) * job->spread;
    float v = ((float)(job->first_row + row) - job->center_row) * job->row_spread;
    return 1 / sqrtf(1 + u * u + v * v);
}

/* Each voxel within its slice's radius gets the sum over the views of the value where it falls,
 * divided by w squared. The others become 0. Values are interpolated linearly, and the detector's
 * edges are repeated. The views are added in their order, so neither the slices nor the views that
 * one call takes change a result. */
typedef struct {
    const float *views;
    int64_t view_stride;
    int count, bins;
    int detector_rows;   /* which the matrices count in */
    int first_row, rows; /* those held: all that the slices' widest disc reaches */
    const SlConeMatrix *matrices;
    SlConePose pose;
    float *volume;
    int64_t slice_stride;
    int size, first_slice, slices;
    float source_slice;
    const int *radii; /* of each slice; 0 for none of it */
    bool adds;        /* to what an earlier call has written */
} SlConeBackprojection;

SL_INLINE bool sl_is_seen(int x, int y, int size, int radius)
{
    return radius > 0 && sl_in_disc(x, y, size, size, radius);
}

/* Row `i` of the matrix at z = 0. */
SL_INLINE float sl_matrix_base(const SlConeMatrix *matrix, int i, float x, float y)
{
    return matrix->m[i][0] * x + (matrix->m[i][1] * y + matrix->m[i][3]);
}
