/* Projection of a volume along diverging or tilted rays by Joseph's method, and its exact
 * transpose.
 *
 * A ray crosses the planes of voxels that are most nearly at right angles to it, and each is
 * interpolated linearly there. Coordinates are those of cone.h. Projection gathers along each ray,
 * and the transpose gathers the rays about each voxel, so neither needs atomics. */
#pragma once

#include "kernels/tomography/cone.h"

/* The pixel (column, row) is the point p = (column - center) across + (row - center_row) down, and
 * its ray has the direction forward + spread p. */
typedef struct {
    float center, center_row;
    float across[3], down[3], forward[3];
    SlConeMatrix matrix;
} SlConeView;

typedef struct {
    float *volume;
    int64_t slice_stride;
    int width, height, slices;
    int radius; /* above 0: the volume is, or must be, 0 outside this disc */
    float source_slice;
    float aspect; /* a voxel's depth over its width */
    float *views;
    int64_t view_stride;
    int count, rows, bins;
    const SlConeView *poses;
    float spread; /* 1 over the distance from the source to the axis */
    /* The detector's columns are parallel to z, and `center_row` is that of every view. */
    bool is_upright;
    float center_row;
    float scale;
} SlConePair;

/* Of a value of 0 or more, as a float and as an int. */
SL_INLINE float sl_whole_part(float value, int *whole)
{
#ifdef __CUDA_ARCH__
    float shifted = __fadd_rd(value, 0x1p23F); /* conversions run at a quarter of the rate */
    *whole = __float_as_int(shifted) - 0x4b000000;
    return shifted - 0x1p23F;
#else
    *whole = (int)value;
    return (float)*whole;
#endif
}

/* Returns the rest. */
SL_INLINE float sl_split(float value, int *whole)
{
    return value - sl_whole_part(value, whole);
}

/* Where the last bits do not matter. */
SL_INLINE float sl_quick_inverse(float value)
{
#ifdef __CUDA_ARCH__
    return __fdividef(1, value);
#else
    return 1 / value;
#endif
}

SL_INLINE float sl_tent(float offset)
{
#ifdef __CUDA_ARCH__
    return __saturatef(1 - fabsf(offset));
#else
    return sl_maxf(1 - fabsf(offset), 0);
#endif
}

SL_INLINE bool sl_pair_holds(const SlConePair *job, int x, int y)
{
    return job->radius <= 0 || sl_in_disc(x, y, job->width, job->height, job->radius);
}

/* It crosses the plane at t along `axis` at start + t slope along the next two axes. */
typedef struct {
    int axis;
    float start[2], slope[2];
    float length; /* from plane to plane */
} SlConeRay;

/* Each component is chosen by comparisons, since indexing would put the arrays in memory. */
SL_INLINE float sl_component(const float vector[3], int axis)
{
    return axis == 0 || axis == 3 ? vector[0] : axis == 1 || axis == 4 ? vector[1] : vector[2];
}

/* Along x or y the choice is the same for every row of an upright view. The bias keeps a ray along
 * a diagonal, as at 45 degrees, from being decided by rounding. */
SL_INLINE SlConeRay sl_cone_ray(const SlConePair *job, const SlConeView *view, int column,
                                float row)
{
    float point[3], way[3];
    for (int i = 0; i < 3; i++) {
        point[i] = ((float)column - view->center) * view->across[i] +
                   (row - view->center_row) * view->down[i];
        way[i] = view->forward[i] + job->spread * point[i];
    }
    SlConeRay ray;
    ray.axis = fabsf(way[1]) > 1.00390625F * fabsf(way[0]);
    if (!job->is_upright && fabsf(way[2]) > 1.00390625F * fabsf(sl_component(way, ray.axis)))
        ray.axis = 2;
    float inverse = 1 / sl_component(way, ray.axis), depth = job->aspect * way[2];
    for (int i = 0; i < 2; i++) {
        ray.slope[i] = sl_component(way, ray.axis + 1 + i) * inverse;
        ray.start[i] =
            sl_component(point, ray.axis + 1 + i) - ray.slope[i] * sl_component(point, ray.axis);
    }
    ray.length =
        job->scale * fabsf(inverse) * sqrtf(way[0] * way[0] + way[1] * way[1] + depth * depth);
    return ray;
}

SL_INLINE float sl_voxel_or_zero(const SlConePair *job, int axis, int plane, int first, int second)
{
    int x = axis == 0 ? plane : axis == 1 ? second : first;
    int y = axis == 0 ? first : axis == 1 ? plane : second;
    int z = axis == 0 ? second : axis == 1 ? first : plane;
    bool is_inside =
        x >= 0 && x < job->width && y >= 0 && y < job->height && z >= 0 && z < job->slices;
    return is_inside ? job->volume[z * job->slice_stride + (int64_t)y * job->width + x] : 0;
}

/* The line integral at one pixel, for any pose. */
SL_INLINE float sl_project_any_ray(const SlConePair *job, int view, int row, int column)
{
    SlConeRay ray = sl_cone_ray(job, &job->poses[view], column, (float)row);
    const float middles[3] = {(float)(job->width - 1) / 2, (float)(job->height - 1) / 2,
                              job->source_slice};
    const float lengths[3] = {(float)job->width, (float)job->height, (float)job->slices};
    float sum = 0;
    for (int plane = 0; plane < (int)sl_component(lengths, ray.axis); plane++) {
        float t = (float)plane - sl_component(middles, ray.axis);
        float p = fmaf(ray.slope[0], t, ray.start[0]) + sl_component(middles, ray.axis + 1) + 1;
        float q = fmaf(ray.slope[1], t, ray.start[1]) + sl_component(middles, ray.axis + 2) + 1;
        if (!(p > 0 && q > 0 && p < sl_component(lengths, ray.axis + 1) + 1 &&
              q < sl_component(lengths, ray.axis + 2) + 1))
            continue;
        int i, j;
        float f = sl_split(p, &i), g = sl_split(q, &j);
        sum += (1 - g) * ((1 - f) * sl_voxel_or_zero(job, ray.axis, plane, i - 1, j - 1) +
                          f * sl_voxel_or_zero(job, ray.axis, plane, i, j - 1)) +
               g * ((1 - f) * sl_voxel_or_zero(job, ray.axis, plane, i - 1, j) +
                    f * sl_voxel_or_zero(job, ray.axis, plane, i, j));
    }
    return sum * ray.length;
}

/* The pixels along row `i` of the matrix, from `*first` to the one returned, whose rays may pass
 * within one step of a voxel along two axes. */
SL_INLINE int sl_pixels_about(const SlConePair *job, const SlConeMatrix *matrix, int i,
                              const float voxel[3], int length, int *first)
{
    float w = sl_matrix_base(matrix, 2, voxel[0], voxel[1]) + matrix->m[2][2] * voxel[2];
    float at = (sl_matrix_base(matrix, i, voxel[0], voxel[1]) + matrix->m[i][2] * voxel[2]) / w;
    float sum = 0, least = FLT_MAX;
    for (int axis = 0; axis < 3; axis++) {
        float rate = fabsf(matrix->m[i][axis] - at * matrix->m[2][axis]);
        sum += rate;
        least = sl_minf(rate, least);
    }
    float reach = (sum - least) / (w - 2 * job->spread * sl_maxf(job->aspect, 1));
    *first = (int)ceilf(sl_minf(sl_maxf(at - reach, 0), (float)length));
    return (int)floorf(sl_minf(sl_maxf(at + reach, -1), (float)(length - 1)));
}

/* The transpose at one voxel, for any pose. */
SL_INLINE float sl_transpose_any_voxel(const SlConePair *job, int x, int y, int z)
{
    const float voxel[3] = {(float)x - (float)(job->width - 1) / 2,
                            (float)y - (float)(job->height - 1) / 2, (float)z - job->source_slice};
    float sum = 0;
    for (int view = 0; view < job->count && sl_pair_holds(job, x, y); view++) {
        const SlConeView *pose = &job->poses[view];
        int left, right = sl_pixels_about(job, &pose->matrix, 0, voxel, job->bins, &left);
        int top, bottom = sl_pixels_about(job, &pose->matrix, 1, voxel, job->rows, &top);
        for (int row = top; row <= bottom; row++)
            for (int column = left; column <= right; column++) {
                SlConeRay ray = sl_cone_ray(job, pose, column, (float)row);
                float t = sl_component(voxel, ray.axis), weight = ray.length;
                for (int i = 0; i < 2; i++)
                    weight *= sl_tent(fmaf(ray.slope[i], t, ray.start[i]) -
                                      sl_component(voxel, ray.axis + 1 + i));
                sum += weight *
                       job->views[view * job->view_stride + (int64_t)row * job->bins + column];
            }
    }
    return sum;
}

/* In an upright view the rays of a column form a vertical fan. It crosses the plane at t at
 * start + t slope, and its rows lie rise + t rise_slope slices apart there. Volume and views are
 * then held with z and the rows varying fastest, between zeros, and so are read in runs. */
typedef struct __attribute__((aligned(16))) {
    float start, slope;
    float rise; /* positive if the planes are those of x, and negated for y */
    float rise_slope;
} SlFan;

typedef struct {
    SlFan *fans;    /* of each column of each view */
    float *columns; /* of the volume with a border of one voxel, or of the views */
    int pitch;      /* from one of them to the next */
    int border;     /* the zeros before each */
} SlUprightPair;

/* The most rows or slices that one thread takes at once. */
#ifdef __CUDACC__
#define SL_RUN 16
#else
#define SL_RUN 128
#endif

#if defined(__CUDA_ARCH__)
#define SL_ALONG_RUN _Pragma("unroll")
#elif defined(_OPENMP) && !defined(__CUDACC__)
#define SL_ALONG_RUN _Pragma("omp simd")
#else
#define SL_ALONG_RUN
#endif

/* No voxel comes nearer to the source than this share of the axis's distance. */
#define SL_MIN_DEPTH 0.1

SL_INLINE SlFan sl_fan(const SlConePair *job, int view, int column)
{
    SlConeRay ray = sl_cone_ray(job, &job->poses[view], column, job->center_row + 1);
    int z = ray.axis == 0;
    SlFan fan = {z ? ray.start[0] : ray.start[1], z ? ray.slope[0] : ray.slope[1],
                 z ? ray.start[1] : -ray.start[0], z ? ray.slope[1] : ray.slope[0]};
    return fan;
}

/* The rows on each side of the views that the transpose may read. */
SL_INLINE int sl_upright_border(const SlConePair *job)
{
    double radius = job->radius > 0 ? job->radius : hypot(1.0 * job->width, 1.0 * job->height) / 2;
    return (int)ceil(2 / fmax(1 - (radius + 2) * job->spread, SL_MIN_DEPTH / 2)) + 1;
}

SL_INLINE int64_t sl_volume_column(const SlConePair *job, int x, int y)
{
    return (int64_t)(y + 1) * (job->width + 2) + x + 1;
}

/* Sets the sums along the rays of the rows first_row + i step, for i below `count`. They lack the
 * rays' lengths. */
SL_INLINE void sl_project_run(const SlConePair *job, const SlUprightPair *held, SlFan fan,
                              int first_row, int step, int count, float *sums)
{
    bool is_along_x = fan.rise > 0;
    int planes = is_along_x ? job->width : job->height;
    int across = is_along_x ? job->height : job->width;
    int64_t line = (int64_t)(job->width + 2) * held->pitch;
    int64_t plane_step = is_along_x ? held->pitch : line, next = is_along_x ? line : held->pitch;
    float middle = (float)(across - 1) / 2, last = (float)(job->slices + 1);
    float reach = job->radius > 0 ? (float)(job->radius + 2) * (float)(job->radius + 2) : FLT_MAX;
    float heights[SL_RUN];
    SL_ALONG_RUN
    for (int i = 0; i < count; i++) {
        heights[i] = (float)(first_row + i * step) - job->center_row;
        sums[i] = 0;
    }
    for (int plane = 0; plane < planes; plane++) {
        float t = (float)plane - (float)(planes - 1) / 2, p = fmaf(fan.slope, t, fan.start);
        if (!(fabsf(p) < middle + 0.9999F) || t * t + p * p > reach)
            continue;
        int place;
        float share = sl_split(p + (middle + 1), &place);
        float rise = fmaf(fan.rise_slope, t, fabsf(fan.rise));
        const float *near = held->columns + (plane + 1) * plane_step + sl_min(place, across) * next;
        const float *far = near + next;
        SL_ALONG_RUN
        for (int i = 0; i < count; i++) {
            int z;
            float at = fmaf(heights[i], rise, job->source_slice + 1);
            float down = sl_split(sl_minf(sl_maxf(at, 0), last), &z);
            float upper = near[z] + share * (far[z] - near[z]);
            float lower = near[z + 1] + share * (far[z + 1] - near[z + 1]);
            sums[i] += upper + down * (lower - upper);
        }
    }
}

/* Adds a fan's part to a run of voxels, whose `heights` are their z. Each takes so many `rows`. */
SL_INLINE void sl_gather_rows(const SlConePair *job, const SlUprightPair *held, const float *column,
                              float weight, float rise, float rows_apart, int rows, int count,
                              const float *heights, float *sums)
{
    float origin = job->center_row + (float)held->border, last = (float)(job->rows + held->border);
    SL_ALONG_RUN
    for (int i = 0; i < count; i++) {
        int first;
        float at = sl_minf(sl_maxf(fmaf(heights[i], rows_apart, origin + 1 - rows_apart), 0), last);
        float offset = fmaf(sl_whole_part(at, &first) - origin, rise, -heights[i]);
        float sum = sl_tent(offset) * column[first] + sl_tent(offset + rise) * column[first + 1];
        for (int row = 2; row < rows; row++)
            sum += sl_tent(offset + (float)row * rise) * column[first + row];
        sums[i] += weight * sum;
    }
}

/* The usual numbers of rows are constants, so that their loads go out together. */
SL_INLINE void sl_gather_fan(const SlConePair *job, const SlUprightPair *held, const float *column,
                             float weight, float rise, int count, const float *heights, float *sums)
{
    float apart = sl_quick_inverse(rise);
    if (apart <= 1)
        sl_gather_rows(job, held, column, weight, rise, apart, 2, count, heights, sums);
    else if (apart <= 1.5F)
        sl_gather_rows(job, held, column, weight, rise, apart, 3, count, heights, sums);
    else
        sl_gather_rows(job, held, column, weight, rise, apart,
                       (int)sl_minf(2 * apart + 1, (float)held->border), count, heights, sums);
}

/* Sets the transpose at the slices first_slice + i step of one column of voxels. The views hold
 * their rays' lengths as a factor. */
SL_INLINE void sl_transpose_run(const SlConePair *job, const SlUprightPair *held, int x, int y,
                                int first_slice, int step, int count, float *sums)
{
    float own_x = (float)x - (float)(job->width - 1) / 2;
    float own_y = (float)y - (float)(job->height - 1) / 2, heights[SL_RUN];
    SL_ALONG_RUN
    for (int i = 0; i < count; i++) {
        heights[i] = (float)(first_slice + i * step) - job->source_slice;
        sums[i] = 0;
    }
    for (int view = 0, views = sl_pair_holds(job, x, y) ? job->count : 0; view < views; view++) {
        const SlConeMatrix *matrix = &job->poses[view].matrix;
        float inverse = sl_quick_inverse(sl_matrix_base(matrix, 2, own_x, own_y));
        float at = sl_matrix_base(matrix, 0, own_x, own_y) * inverse;
        float reach = sl_maxf(fabsf(matrix->m[0][0] - at * matrix->m[2][0]),
                              fabsf(matrix->m[0][1] - at * matrix->m[2][1])) *
                      inverse * (1 + 3 * job->spread * inverse);
        int bin = (int)ceilf(sl_minf(sl_maxf(at - reach, 0), (float)job->bins));
        int last = (int)floorf(sl_minf(sl_maxf(at + reach, -1), (float)(job->bins - 1)));
        for (; bin <= last; bin++) {
            int64_t index = (int64_t)view * job->bins + bin;
            SlFan fan = held->fans[index];
            float t = fan.rise > 0 ? own_x : own_y, p = fan.rise > 0 ? own_y : own_x;
            sl_gather_fan(job, held, held->columns + index * held->pitch,
                          sl_tent(fmaf(fan.slope, t, fan.start) - p),
                          fmaf(fan.rise_slope, t, fabsf(fan.rise)), count, heights, sums);
        }
    }
}
