/* The colour of a ray, in each mode. */
#pragma once

#include "kernels/render/rays.h"

/* A ray ends once less than this share of the light behind it would come through. */
#define SL_RAY_MIN_TRANSMISSION 0.004F
/* A translucent sample is lit as the one before, until so much opacity has gathered since. */
#define SL_RAY_RELIGHT 0.02F
/* A change of so many levels over two voxels is lit half as a surface, and half as a cloud. */
#define SL_RAY_EDGE_LEVELS 12.0F
#define SL_RAY_BISECTIONS 6

/* A colour c becomes c diffuse + 255 specular. */
typedef struct {
    float diffuse, specular;
    float facing; /* the cosine between the normal and the way to the viewer */
} SlLighting;

/* Blinn-Phong, with a key light and a headlight. The gradient points into the object. */
SL_INLINE SlLighting sl_ray_light(const SlCastRays *job, SlRayVector gradient, float t)
{
    SlRayVector normal = sl_ray_vector(-gradient.x * job->density.x, -gradient.y * job->density.y,
                                       -gradient.z * job->density.z);
    float length = sqrtf(sl_ray_dot(normal, normal));
    if (!(length > 0 && length <= FLT_MAX)) {
        normal = job->to_viewer;
        length = 1;
    }
    float facing = sl_ray_dot(normal, job->to_viewer) / length;
    float key = sl_ray_dot(normal, job->to_light) / length * (facing < 0 ? -1.0F : 1.0F);
    facing = fabsf(facing);
    float gloss =
        sl_maxf(facing + key, 0) / sqrtf(2 + 2 * sl_ray_dot(job->to_viewer, job->to_light));
    for (int squaring = 0; squaring < 5; squaring++)
        gloss *= gloss;
    float nearness = 0.88F - 0.22F * sl_minf(sl_maxf(t / job->radius, -0.5F), 1);
    SlLighting lighting = {nearness * (0.2F + 0.58F * sl_maxf(key, 0) + 0.3F * facing),
                           nearness * 0.2F * gloss, facing};
    return lighting;
}

/* Light gathered from front to back. */
typedef struct {
    float red, green, blue, transmission;
} SlRayLight;

SL_INLINE void sl_ray_gather(SlRayLight *sum, uint32_t color, SlLighting lighting, float opacity)
{
    float weight = sum->transmission * opacity, shine = 255 * lighting.specular;
    sum->red += weight * ((float)(color >> 16 & 0xff) * lighting.diffuse + shine);
    sum->green += weight * ((float)(color >> 8 & 0xff) * lighting.diffuse + shine);
    sum->blue += weight * ((float)(color & 0xff) * lighting.diffuse + shine);
    sum->transmission -= weight;
}

SL_INLINE uint32_t sl_ray_finish(const SlCastRays *job, SlRayLight sum)
{
    SlLighting unlit = {1, 0, 1};
    sl_ray_gather(&sum, job->background, unlit, 1);
    return 0xff000000U | (uint32_t)sl_minf(sum.red + 0.5F, 255) << 16 |
           (uint32_t)sl_minf(sum.green + 0.5F, 255) << 8 | (uint32_t)sl_minf(sum.blue + 0.5F, 255);
}

SL_INLINE float sl_ray_level(const SlCastRays *job, float value)
{
    return sl_minf(sl_maxf((value - job->low) * job->gain, 0), 255);
}

SL_INLINE uint32_t sl_level_color(const SlCastRays *job, const SlRayTables *tables, float level)
{
    return tables->palette[(int)(sl_render_curve(level, job->gamma, job->log_ratio) + 0.5F)];
}

SL_INLINE uint32_t sl_object_color(const SlRayTables *tables, uint32_t label)
{
    return tables->palette[label == 0 ? 0 : 1 + (label - 1) % (SL_PALETTE_SIZE - 1)];
}

SL_INLINE SlRayHit sl_cast_plane(const SlCastRays *job, const SlRayTables *tables, SlRayVector at)
{
    SlRayHit hit = {job->background, NAN, 0};
    if (!(at.x >= -0.5F && at.x < job->end.x && at.y >= -0.5F && at.y < job->end.y &&
          at.z >= -0.5F && at.z < job->end.z))
        return hit;
    SlSample32 nearest = ((const SlSample32 *)job->grid.voxels)[sl_grid_nearest(&job->grid, at)];
    hit.t = 0;
    hit.label = nearest.label;
    if (job->grid.holds_labels) {
        hit.color = sl_object_color(tables, nearest.label);
        return hit;
    }
    float value = job->is_nearest ? nearest.value : sl_ray_value(job, at);
    value = sl_finite_or(value, nearest.value);
    hit.color =
        isnan(value) ? job->background : sl_level_color(job, tables, sl_ray_level(job, value));
    return hit;
}

SL_INLINE SlRayHit sl_cast_maximum(const SlCastRays *job, const SlRayTables *tables,
                                   const SlRay *ray)
{
    float most = job->low;
    int found = -1;
    for (int k = 0, end; k < ray->count; k = end) {
        if (!(sl_ray_brick(job, ray, k, &end).high.value > most))
            continue;
        for (; k < end; k++) {
            float value = sl_ray_value(job, sl_ray_at(job, ray, sl_ray_time(ray, k)));
            bool is_more = value > most && value <= FLT_MAX;
            found = is_more ? k : found;
            most = is_more ? value : most;
        }
    }
    SlRayHit hit = {sl_level_color(job, tables, sl_ray_level(job, most)),
                    found < 0 ? NAN : sl_ray_time(ray, found), 0};
    return hit;
}

SL_INLINE bool sl_ray_is_enclosed(const SlCastRays *job, const SlRay *ray, float t)
{
    float value = sl_ray_value(job, sl_ray_at(job, ray, t));
    return value >= job->level && value <= FLT_MAX;
}

/* The first sample at or above the level, or the count. */
SL_INLINE int sl_ray_find_level(const SlCastRays *job, const SlRay *ray)
{
    for (int k = 0, end; k < ray->count; k = end) {
        if (!(sl_ray_brick(job, ray, k, &end).high.value >= job->level))
            continue;
        for (; k < end; k++)
            if (sl_ray_is_enclosed(job, ray, sl_ray_time(ray, k)))
                return k;
    }
    return ray->count;
}

/* Where the box or the clipping plane cuts the solid, the cut shows the values. */
SL_INLINE SlRayHit sl_cast_surface(const SlCastRays *job, const SlRayTables *tables,
                                   const SlRay *ray)
{
    SlRayHit hit = {job->background, ray->entry, 0};
    SlRayVector gradient = ray->face;
    uint32_t color = job->surface_color;
    if (sl_ray_is_enclosed(job, ray, ray->entry)) {
        float value = sl_ray_value(job, sl_ray_at(job, ray, ray->entry));
        color = sl_level_color(job, tables, sl_ray_level(job, value));
    } else {
        int k = sl_ray_find_level(job, ray);
        if (k >= ray->count) {
            hit.t = NAN;
            return hit;
        }
        hit.t = sl_ray_time(ray, k);
        float outside = sl_maxf(hit.t - ray->step, ray->entry);
        for (int i = 0; i < SL_RAY_BISECTIONS; i++) {
            float middle = (outside + hit.t) / 2;
            bool is_enclosed = sl_ray_is_enclosed(job, ray, middle);
            outside = is_enclosed ? outside : middle;
            hit.t = is_enclosed ? middle : hit.t;
        }
        gradient = sl_ray_gradient(job, sl_ray_at(job, ray, hit.t));
        /* In levels, so that its square neither overflows nor vanishes. */
        gradient = sl_ray_advance(sl_ray_vector(0, 0, 0), gradient, job->gain);
    }
    SlRayLight sum = {0, 0, 0, 1};
    sl_ray_gather(&sum, color, sl_ray_light(job, gradient, hit.t), 1);
    hit.color = sl_ray_finish(job, sum);
    return hit;
}

/* An edge is lit as a surface, and an even region glows in its own colour. */
SL_INLINE SlLighting sl_ray_light_cloud(const SlCastRays *job, SlRayVector at, float t)
{
    SlRayVector gradient =
        sl_ray_advance(sl_ray_vector(0, 0, 0), sl_ray_gradient(job, at), job->gain);
    float steepness = sl_finite_or(sl_ray_dot(gradient, gradient), 0);
    float edge = steepness / (steepness + SL_RAY_EDGE_LEVELS * SL_RAY_EDGE_LEVELS);
    SlLighting lighting = sl_ray_light(job, gradient, t);
    lighting.diffuse = sl_ray_blend(1, 1.2F * lighting.diffuse, edge);
    lighting.specular *= edge;
    return lighting;
}

/* Emission and absorption. The ray's place is that of the sample that gives the most light. */
SL_INLINE SlRayHit sl_cast_translucent(const SlCastRays *job, const SlRayTables *tables,
                                       const SlRay *ray)
{
    SlRayHit hit = {0, NAN, 0};
    SlRayLight sum = {0, 0, 0, 1};
    SlLighting lighting = {1, 0, 1};
    float unlit = SL_RAY_RELIGHT, heaviest = 0;
    for (int k = 0, end; k < ray->count && sum.transmission > SL_RAY_MIN_TRANSMISSION; k = end) {
        SlBrick brick = sl_ray_brick(job, ray, k, &end);
        if (brick.high.value < job->clear_below || brick.low.value > job->clear_above)
            continue;
        for (; k < end; k++) {
            float t = sl_ray_time(ray, k);
            SlRayVector at = sl_ray_at(job, ray, t);
            float value = sl_ray_value(job, at), level = sl_ray_level(job, value);
            float opacity = sl_is_finite(value) ? tables->opacity[(int)(level + 0.5F)] : 0;
            if (opacity == 0)
                continue;
            float weight = opacity * sum.transmission;
            unlit += weight;
            if (unlit >= SL_RAY_RELIGHT) {
                lighting = sl_ray_light_cloud(job, at, t);
                unlit = 0;
            }
            hit.t = weight > heaviest ? t : hit.t;
            heaviest = sl_maxf(weight, heaviest);
            sl_ray_gather(&sum, sl_level_color(job, tables, level), lighting, opacity);
        }
    }
    hit.color = sl_ray_finish(job, sum);
    return hit;
}

SL_INLINE bool sl_ray_is_hidden(const SlCastRays *job, uint32_t label)
{
    for (int i = 0; i < job->hidden_count; i++)
        if (job->hidden[i] == label)
            return true;
    return false;
}

/* The first sample from `k` on where the ray enters an object that shows, or the count. `label` is
 * the one that the ray is in. */
SL_INLINE int sl_ray_find_object(const SlCastRays *job, const SlRay *ray, int k, uint32_t *label)
{
    for (int end; k < ray->count; k = end) {
        SlBrick brick = sl_ray_brick(job, ray, k, &end);
        if (brick.low.label == *label && brick.high.label == *label)
            continue;
        for (; k < end; k++) {
            uint32_t before = *label;
            *label = sl_ray_label(&job->grid, sl_ray_at(job, ray, sl_ray_time(ray, k)));
            if (*label != before && !sl_ray_is_hidden(job, *label))
                return k;
        }
    }
    return ray->count;
}

/* A translucent surface is more opaque where the ray grazes it. */
SL_INLINE void sl_ray_gather_object(const SlCastRays *job, const SlRayTables *tables,
                                    SlRayLight *sum, uint32_t label, SlRayVector gradient, float t)
{
    SlLighting lighting = sl_ray_light(job, gradient, t);
    float grazing = (1 - lighting.facing) * (1 - lighting.facing);
    sl_ray_gather(sum, sl_object_color(tables, label), lighting,
                  sl_ray_blend(job->object_opacity, 1, 0.6F * grazing));
}

SL_INLINE SlRayHit sl_cast_objects(const SlCastRays *job, const SlRayTables *tables,
                                   const SlRay *ray)
{
    SlRayHit hit = {0, NAN, 0};
    SlRayLight sum = {0, 0, 0, 1};
    uint32_t label = sl_ray_label(&job->grid, sl_ray_at(job, ray, ray->entry));
    if (!sl_ray_is_hidden(job, label)) {
        hit.t = ray->entry;
        hit.label = label;
        sl_ray_gather_object(job, tables, &sum, label, ray->face, ray->entry);
    }
    for (int k = 0; sum.transmission > SL_RAY_MIN_TRANSMISSION; k++) {
        k = sl_ray_find_object(job, ray, k, &label);
        if (k >= ray->count)
            break;
        float t = sl_ray_time(ray, k), outside = sl_maxf(t - ray->step, ray->entry);
        for (int i = 0; i < SL_RAY_BISECTIONS / 2; i++) {
            float middle = (outside + t) / 2;
            bool is_inside = sl_ray_label(&job->grid, sl_ray_at(job, ray, middle)) == label;
            outside = is_inside ? outside : middle;
            t = is_inside ? middle : t;
        }
        if (isnan(hit.t)) {
            hit.t = t;
            hit.label = label;
        }
        sl_ray_gather_object(job, tables, &sum, label,
                             sl_ray_label_gradient(&job->grid, sl_ray_at(job, ray, t), label), t);
    }
    hit.color = sl_ray_finish(job, sum);
    return hit;
}

/* Ray (x, y) of the grid that has rays_per_side to a pixel. `mode` is the job's, as a constant. */
SL_INLINE SlRayHit sl_cast_ray(const SlCastRays *job, const SlRayTables *tables, SlRayMode mode,
                               int x, int y)
{
    float spacing = 1 / (float)job->rays_per_side;
    SlRayVector origin =
        sl_ray_advance(sl_ray_advance(job->origin, job->right, ((float)x + 0.5F) * spacing),
                       job->down, ((float)y + 0.5F) * spacing);
    if (mode == SL_RAYS_PLANE)
        return sl_cast_plane(job, tables, origin);
    /* Samples in step with their neighbours' would draw contour lines. This is the R2 sequence. */
    uint32_t turn = (uint32_t)x * 0xc13fa9a9U + (uint32_t)y * 0x91e10da5U;
    float phase = mode == SL_RAYS_TRANSLUCENT ? (float)(turn >> 8) / 16777216 : 0;
    SlRay ray;
    if (!sl_ray_begin(job, origin, phase, &ray)) {
        SlRayHit miss = {job->background, NAN, 0};
        return miss;
    }
    return mode == SL_RAYS_MAXIMUM       ? sl_cast_maximum(job, tables, &ray)
           : mode == SL_RAYS_SURFACE     ? sl_cast_surface(job, tables, &ray)
           : mode == SL_RAYS_TRANSLUCENT ? sl_cast_translucent(job, tables, &ray)
                                         : sl_cast_objects(job, tables, &ray);
}

/* With several rays its colour is their mean, and the rest is the last one's. */
SL_INLINE SlRayHit sl_cast_pixel(const SlCastRays *job, const SlRayTables *tables, SlRayMode mode,
                                 int x, int y)
{
    int side = job->rays_per_side;
    uint32_t count = (uint32_t)(side * side), red = count / 2, green = red, blue = red;
    SlRayHit hit = {0, NAN, 0};
    for (int i = 0; i < side * side; i++) {
        hit = sl_cast_ray(job, tables, mode, x * side + i % side, y * side + i / side);
        red += hit.color >> 16 & 0xff;
        green += hit.color >> 8 & 0xff;
        blue += hit.color & 0xff;
    }
    if (count > 1)
        hit.color = 0xff000000U | red / count << 16 | green / count << 8 | blue / count;
    return hit;
}
