/* Parallel rays through a volume: where they run, and what they sample. Positions are in voxels,
 * from the centre of the first. A ray's parameter t is a true length. */
#pragma once

#include "kernels/render/bricks.h"
#include "kernels/render/render.h"

#define SL_RAY_MAX_HIDDEN 129

typedef enum {
    SL_RAYS_PLANE, /* the one sample at t = 0 */
    SL_RAYS_MAXIMUM,
    SL_RAYS_SURFACE,
    SL_RAYS_TRANSLUCENT,
    SL_RAYS_OBJECTS, /* the surfaces of labels, or of a mask */
} SlRayMode;

typedef struct {
    float x, y, z;
} SlRayVector;

typedef struct {
    uint32_t palette[SL_PALETTE_SIZE]; /* as in SlRender */
    float opacity[SL_PALETTE_SIZE];    /* of one step, at each level before gamma */
} SlRayTables;

/* What one ray shows. */
typedef struct {
    uint32_t color;
    float t;        /* where; NaN if it shows nothing */
    uint32_t label; /* of an object */
} SlRayHit;

typedef struct {
    SlVoxelGrid grid;
    const SlBrick *bricks;
    SlRayMode mode;
    /* The ray at (i, j) from the picture's corner is origin + i right + j down + t forward. */
    SlRayVector origin, right, down, forward;
    SlRayVector end;     /* the volume's box reaches from -0.5 to here */
    SlRayVector density; /* voxels in a unit of length, along each axis */
    /* Only what has clip . position >= clip_offset is there. All zero keeps everything. */
    SlRayVector clip;
    float clip_offset;
    SlRayVector to_viewer, to_light; /* true directions, of length 1 */
    float radius;                    /* surfaces darken from t = -radius to radius */
    int substeps;                    /* samples in a voxel, along the axis nearest to the rays */
    int rays_per_side;               /* of a pixel */
    bool is_nearest;                 /* a plane takes the nearest voxel */

    float low, gain, gamma, log_ratio; /* as in SlRender */
    SlRayTables tables;
    float level; /* a surface encloses the values at or above it */
    uint32_t surface_color;
    float clear_below, clear_above; /* values beyond these have no opacity */
    float object_opacity;           /* of a surface seen face on */
    int hidden_count;
    uint32_t hidden[SL_RAY_MAX_HIDDEN]; /* labels; a mask's background is 0 too */
    uint32_t background;

    /* A GPU keeps a copy of the values in a texture, one for each slot, until the stamp changes. A
     * stamp of 0 is for values that are cast once. */
    int slot;
    uint64_t stamp;
    unsigned long long texture; /* the kernel's own */

    uint32_t *result; /* host; ARGB */
    int result_width, result_height, result_stride;
    SlRayHit *hit; /* host; if set, it gets the first pixel's, and there is no picture */
} SlCastRays;

SL_INLINE SlRayVector sl_ray_vector(float x, float y, float z)
{
    SlRayVector vector = {x, y, z};
    return vector;
}

SL_INLINE SlRayVector sl_ray_advance(SlRayVector from, SlRayVector direction, float distance)
{
    return sl_ray_vector(from.x + distance * direction.x, from.y + distance * direction.y,
                         from.z + distance * direction.z);
}

SL_INLINE float sl_ray_dot(SlRayVector a, SlRayVector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

/* The length between two samples. */
SL_INLINE float sl_ray_step(const SlCastRays *job)
{
    SlRayVector forward = job->forward;
    return 1 / (sl_maxf(sl_maxf(fabsf(forward.x), fabsf(forward.y)), fabsf(forward.z)) *
                (float)job->substeps);
}

/* The part of a ray that lies in the box and behind the clipping plane. */
typedef struct {
    SlRayVector origin;
    float entry, exit;
    SlRayVector face; /* the inward normal where it enters, as a gradient */
    float first, step;
    int count; /* of samples, at first + k step */
} SlRay;

/* Keeps the part with start + t rate >= 0. */
SL_INLINE void sl_ray_limit(SlRay *ray, float start, float rate, SlRayVector inward)
{
    if (rate == 0) {
        ray->exit = start < 0 ? -INFINITY : ray->exit;
    } else if (rate < 0) {
        ray->exit = sl_minf(ray->exit, -start / rate);
    } else if (-start / rate > ray->entry) {
        ray->entry = -start / rate;
        ray->face = inward;
    }
}

/* Samples lie on the planes of voxels that the ray crosses most steeply, so a view along an axis
 * takes the voxels' own values. They are moved by `phase` steps. False if the ray misses. */
SL_INLINE bool sl_ray_begin(const SlCastRays *job, SlRayVector origin, float phase, SlRay *ray)
{
    SlRayVector f = job->forward;
    ray->origin = origin;
    ray->entry = -INFINITY;
    ray->exit = INFINITY;
    ray->face = f;
    sl_ray_limit(ray, origin.x + 0.5F, f.x, sl_ray_vector(1, 0, 0));
    sl_ray_limit(ray, origin.y + 0.5F, f.y, sl_ray_vector(0, 1, 0));
    sl_ray_limit(ray, origin.z + 0.5F, f.z, sl_ray_vector(0, 0, 1));
    sl_ray_limit(ray, job->end.x - origin.x, -f.x, sl_ray_vector(-1, 0, 0));
    sl_ray_limit(ray, job->end.y - origin.y, -f.y, sl_ray_vector(0, -1, 0));
    sl_ray_limit(ray, job->end.z - origin.z, -f.z, sl_ray_vector(0, 0, -1));
    sl_ray_limit(ray, sl_ray_dot(job->clip, origin) - job->clip_offset, sl_ray_dot(job->clip, f),
                 job->clip);
    if (!(ray->entry < ray->exit))
        return false;
    SlRayVector at = sl_ray_advance(origin, f, ray->entry);
    bool is_x = fabsf(f.x) >= sl_maxf(fabsf(f.y), fabsf(f.z)), is_y = fabsf(f.y) >= fabsf(f.z);
    float place = is_x ? at.x : is_y ? at.y : at.z, rate = is_x ? f.x : is_y ? f.y : f.z;
    /* The small part keeps a sample on the face itself from coming and going with rounding. */
    const float slack = 1.0F / 64;
    float planes = (rate > 0 ? -place : place) * (float)job->substeps + phase + slack;
    ray->step = sl_ray_step(job);
    ray->first = ray->entry + (planes - floorf(planes) - slack) * ray->step;
    ray->count = (int)floorf((ray->exit - ray->first) / ray->step + slack) + 1;
    return true;
}

SL_INLINE float sl_ray_time(const SlRay *ray, int sample)
{
    return ray->first + (float)sample * ray->step;
}

SL_INLINE SlRayVector sl_ray_at(const SlCastRays *job, const SlRay *ray, float t)
{
    return sl_ray_advance(ray->origin, job->forward, t);
}

/* The cell along one axis. Beyond the outer voxels' centres their values go on. */
typedef struct {
    int first, second;
    float share;
} SlRayCell;

SL_INLINE SlRayCell sl_ray_cell(float position, int length)
{
    position = sl_minf(sl_maxf(position, 0), (float)(length - 1));
    SlRayCell cell = {(int)position, sl_min((int)position + 1, length - 1),
                      position - (float)(int)position};
    return cell;
}

SL_INLINE int64_t sl_grid_row(const SlVoxelGrid *grid, int y, int z)
{
    return z * grid->stride + (int64_t)y * grid->width;
}

SL_INLINE int64_t sl_grid_nearest(const SlVoxelGrid *grid, SlRayVector at)
{
    return sl_grid_row(grid, sl_ray_cell(at.y + 0.5F, grid->height).first,
                       sl_ray_cell(at.z + 0.5F, grid->depth).first) +
           sl_ray_cell(at.x + 0.5F, grid->width).first;
}

SL_INLINE float sl_ray_blend(float first, float second, float share)
{
    return first + share * (second - first);
}

SL_INLINE float sl_grid_along_row(const SlVoxelGrid *grid, SlRayCell x, int y, int z)
{
    const float *row = (const float *)grid->voxels + sl_grid_row(grid, y, z);
    return sl_ray_blend(row[x.first], row[x.second], x.share);
}

/* Trilinear. A texture's weights have eight bits. */
SL_INLINE float sl_ray_value(const SlCastRays *job, SlRayVector at)
{
#ifdef __CUDA_ARCH__
    if (job->texture)
        return tex3D<float>(job->texture, at.x + 0.5F, at.y + 0.5F, at.z + 0.5F);
#endif
    const SlVoxelGrid *grid = &job->grid;
    SlRayCell x = sl_ray_cell(at.x, grid->width), y = sl_ray_cell(at.y, grid->height),
              z = sl_ray_cell(at.z, grid->depth);
    float front = sl_ray_blend(sl_grid_along_row(grid, x, y.first, z.first),
                               sl_grid_along_row(grid, x, y.second, z.first), y.share);
    float back = sl_ray_blend(sl_grid_along_row(grid, x, y.first, z.second),
                              sl_grid_along_row(grid, x, y.second, z.second), y.share);
    return sl_ray_blend(front, back, z.share);
}

/* By central differences, a voxel to either side. */
SL_INLINE SlRayVector sl_ray_gradient(const SlCastRays *job, SlRayVector at)
{
    return sl_ray_vector(sl_ray_value(job, sl_ray_vector(at.x + 1, at.y, at.z)) -
                             sl_ray_value(job, sl_ray_vector(at.x - 1, at.y, at.z)),
                         sl_ray_value(job, sl_ray_vector(at.x, at.y + 1, at.z)) -
                             sl_ray_value(job, sl_ray_vector(at.x, at.y - 1, at.z)),
                         sl_ray_value(job, sl_ray_vector(at.x, at.y, at.z + 1)) -
                             sl_ray_value(job, sl_ray_vector(at.x, at.y, at.z - 1)));
}

/* The label that has the most trilinear weight, which rounds off the voxels' corners. */
SL_INLINE uint32_t sl_ray_label(const SlVoxelGrid *grid, SlRayVector at)
{
    SlRayCell x = sl_ray_cell(at.x, grid->width), y = sl_ray_cell(at.y, grid->height),
              z = sl_ray_cell(at.z, grid->depth);
    uint32_t labels[8], differences = 0;
    for (int i = 0; i < 8; i++) {
        int64_t row = sl_grid_row(grid, i & 2 ? y.second : y.first, i & 4 ? z.second : z.first);
        labels[i] = ((const uint32_t *)grid->voxels)[row + (i & 1 ? x.second : x.first)];
        differences |= labels[i] ^ labels[0];
    }
    if (differences == 0)
        return labels[0];
    float weights[8], most = 0;
    for (int i = 0; i < 8; i++)
        weights[i] = (i & 1 ? x.share : 1 - x.share) * (i & 2 ? y.share : 1 - y.share) *
                     (i & 4 ? z.share : 1 - z.share);
    uint32_t winner = 0;
    for (int i = 0; i < 8; i++) {
        float sum = 0;
        for (int j = 0; j < 8; j++)
            sum += labels[j] == labels[i] ? weights[j] : 0;
        winner = sum > most ? labels[i] : winner;
        most = sl_maxf(sum, most);
    }
    return winner;
}

#define SL_LABEL_REACH 3

/* (1 - (d / reach)^2)^3 at the distance d from the position to a voxel, and its slope. */
SL_INLINE float sl_label_weight(float distance, float *slope)
{
    float rest = 1 - distance * distance * (1.0F / (SL_LABEL_REACH * SL_LABEL_REACH));
    *slope = distance * rest * rest;
    return rest * rest * rest;
}

/* Of the label's indicator function, smoothed over six voxels a side. */
SL_INLINE SlRayVector sl_ray_label_gradient(const SlVoxelGrid *grid, SlRayVector at, uint32_t label)
{
    int left = (int)floorf(at.x) - SL_LABEL_REACH + 1, top = (int)floorf(at.y) - SL_LABEL_REACH + 1,
        front = (int)floorf(at.z) - SL_LABEL_REACH + 1;
    int columns[2 * SL_LABEL_REACH];
    float weights[2 * SL_LABEL_REACH], slopes[2 * SL_LABEL_REACH];
    for (int i = 0; i < 2 * SL_LABEL_REACH; i++) {
        columns[i] = sl_clamp(left + i, 0, grid->width - 1);
        weights[i] = sl_label_weight((float)(left + i) - at.x, &slopes[i]);
    }
    SlRayVector gradient = {0, 0, 0};
    for (int z = front; z < front + 2 * SL_LABEL_REACH; z++) {
        float slope_z, weight_z = sl_label_weight((float)z - at.z, &slope_z);
        for (int y = top; y < top + 2 * SL_LABEL_REACH; y++) {
            float slope_y, weight_y = sl_label_weight((float)y - at.y, &slope_y);
            const uint32_t *row =
                (const uint32_t *)grid->voxels + sl_grid_row(grid, sl_clamp(y, 0, grid->height - 1),
                                                             sl_clamp(z, 0, grid->depth - 1));
            float sum = 0, slope = 0;
            for (int i = 0; i < 2 * SL_LABEL_REACH; i++) {
                float is_inside = row[columns[i]] == label ? 1.0F : 0.0F;
                sum += is_inside * weights[i];
                slope += is_inside * slopes[i];
            }
            gradient.x += slope * weight_y * weight_z;
            gradient.y += sum * slope_y * weight_z;
            gradient.z += sum * weight_y * slope_z;
        }
    }
    return gradient;
}

/* The steps from a position until the ray has left that brick, along one axis. */
SL_INLINE float sl_steps_in_brick(float position, int brick, float rate)
{
    float bound = (float)((brick + (rate > 0)) * SL_BRICK_SIDE);
    return rate == 0 || (rate < 0 && brick == 0) ? INFINITY : (bound - position) / rate;
}

/* The brick of a sample. `end` gets the first sample after it that lies in another. */
SL_INLINE SlBrick sl_ray_brick(const SlCastRays *job, const SlRay *ray, int sample, int *end)
{
    const SlVoxelGrid *grid = &job->grid;
    SlRayVector at = sl_ray_at(job, ray, sl_ray_time(ray, sample));
    int x = sl_ray_cell(at.x, grid->width).first / SL_BRICK_SIDE;
    int y = sl_ray_cell(at.y, grid->height).first / SL_BRICK_SIDE;
    int z = sl_ray_cell(at.z, grid->depth).first / SL_BRICK_SIDE;
    float steps = sl_minf(sl_minf(sl_steps_in_brick(at.x, x, job->forward.x * ray->step),
                                  sl_steps_in_brick(at.y, y, job->forward.y * ray->step)),
                          sl_steps_in_brick(at.z, z, job->forward.z * ray->step));
    *end = sample + (int)sl_minf(sl_maxf(steps, 0) + 1, (float)(ray->count - sample));
    return job
        ->bricks[((int64_t)z * sl_bricks_along(grid->height) + y) * sl_bricks_along(grid->width) +
                 x];
}
