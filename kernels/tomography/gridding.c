#include "kernels/tomography/gridding.h"

#include <stdlib.h>

#define OVERSAMPLING 1.25
#define MIN_GRID 16
#define BUCKETS_PER_RAY 4

enum {
    KEY_WIDTH,
    KEY_HEIGHT,
    KEY_RADIUS,
};

enum {
    TABLE_RAYS,
    TABLE_BUCKETS,
    TABLE_GAIN_X,
    TABLE_GAIN_Y,
};

double sl_gridding_kernel(double distance)
{
    double share = distance / SL_GRIDDING_REACH;
    return fabs(share) <= 1 ? exp(SL_GRIDDING_BETA * (sqrt(1 - share * share) - 1)) : 0;
}

/* 1 over the kernel's Fourier transform. In the angle asin(d / reach) the integrand is smooth, so
 * the midpoint rule needs few points. */
static SlStatus upload_gains(SlBuffer *table, SlDevice *device, int pixels, int grid_length)
{
    enum {
        POINTS = 24
    };
    double distances[POINTS], weights[POINTS];
    for (int i = 0; i < POINTS; i++) {
        double angle = (i + 0.5) * SL_PI / (2 * POINTS);
        distances[i] = SL_GRIDDING_REACH * sin(angle);
        weights[i] =
            sl_gridding_kernel(distances[i]) * SL_GRIDDING_REACH * cos(angle) * SL_PI / POINTS;
    }
    SL_HOST_ARRAY(float) gains = sl_host_array_new((size_t)pixels, sizeof *gains);
    if (!gains)
        return SL_OUT_OF_MEMORY;
    for (int pixel = 0, middle = pixels / 2; pixel < pixels; pixel++) {
        double transform = 0;
        for (int i = 0; i < POINTS; i++)
            transform +=
                weights[i] * cos(2 * SL_PI * distances[i] * (pixel - middle) / grid_length);
        gains[pixel] = (float)(1 / transform);
    }
    return sl_buffer_upload(table, device, gains, pixels, sizeof *gains);
}

static float finite_inverse(float step)
{
    return 1 / copysignf(fmaxf(fabsf(step), 1e-20F), step);
}

static SlGriddingRay make_ray(const SlGridding *gridding, const SlPlanKey *key, int row)
{
    SlDirection direction = key->directions[row];
    SlGriddingRay ray = {.row = row, .sign = direction.cosine < 0 ? -1 : 1};
    ray.step_u = (float)(fabs(direction.cosine) * gridding->grid_width / gridding->length);
    ray.step_v = (float)(-ray.sign * direction.sine * gridding->grid_height / gridding->length);
    ray.inverse_u = finite_inverse(ray.step_u);
    ray.inverse_v = finite_inverse(ray.step_v);
    ray.slope_angle = atan2f(ray.step_v, ray.step_u);
    /* Along an even side the grid's origin is half a pixel past the middle. */
    ray.origin = (float)((key->sizes[KEY_WIDTH] % 2 ? 0 : direction.cosine / 2) -
                         (key->sizes[KEY_HEIGHT] % 2 ? 0 : direction.sine / 2));
    return ray;
}

static int compare_rays(const void *first, const void *second)
{
    const SlGriddingRay *a = first, *b = second;
    if (a->slope_angle != b->slope_angle)
        return a->slope_angle < b->slope_angle ? -1 : 1;
    return a->row - b->row;
}

static SlStatus upload_rays(SlDevice *device, SlDevicePlan *plan)
{
    const SlGridding *gridding = plan->state;
    int count = gridding->ray_count, buckets = gridding->bucket_count;
    SL_HOST_ARRAY(SlGriddingRay) rays = sl_host_array_new((size_t)count, sizeof *rays);
    SL_HOST_ARRAY(int) starts = sl_host_array_new((size_t)buckets, sizeof *starts);
    if (!rays || !starts)
        return SL_OUT_OF_MEMORY;
    for (int row = 0; row < count; row++)
        rays[row] = make_ray(gridding, &plan->key, row);
    qsort(rays, (size_t)count, sizeof *rays, compare_rays);
    for (int bucket = 1, ray = 0; bucket < buckets; bucket++) {
        while (ray < count && rays[ray].slope_angle < SL_PI * bucket / buckets - SL_PI / 2)
            ray++;
        starts[bucket] = ray;
    }
    SL_TRY(sl_buffer_upload(&plan->tables[TABLE_RAYS], device, rays, count, sizeof *rays));
    return sl_buffer_upload(&plan->tables[TABLE_BUCKETS], device, starts, buckets, sizeof *starts);
}

static int grid_length(int pixels)
{
    return sl_fft_length(sl_max((int)ceil(OVERSAMPLING * pixels), MIN_GRID));
}

static SlStatus build(SlDevice *device, SlDevicePlan *plan)
{
    const int *sizes = plan->key.sizes;
    SlGridding *gridding = plan->state;
    SlBuffer *tables = plan->tables;
    gridding->grid_width = grid_length(sizes[KEY_WIDTH]);
    gridding->grid_height = grid_length(sizes[KEY_HEIGHT]);
    gridding->length = sl_fft_length(2 * sizes[KEY_RADIUS] + 2);
    gridding->ray_count = plan->key.direction_count;
    gridding->bucket_count = BUCKETS_PER_RAY * gridding->ray_count;
    SL_TRY(upload_rays(device, plan));
    SL_TRY(upload_gains(&tables[TABLE_GAIN_X], device, sizes[KEY_WIDTH], gridding->grid_width));
    SL_TRY(upload_gains(&tables[TABLE_GAIN_Y], device, sizes[KEY_HEIGHT], gridding->grid_height));
    gridding->rays = tables[TABLE_RAYS].data;
    gridding->bucket_starts = tables[TABLE_BUCKETS].data;
    gridding->gain_x = tables[TABLE_GAIN_X].data;
    gridding->gain_y = tables[TABLE_GAIN_Y].data;
    return SL_OK;
}

SlStatus sl_gridding_plan(SlDevicePlan **plan, SlDevice *device, const SlProjection *job)
{
    static const SlPlanType type = {sizeof(SlGridding), build, NULL};
    SlPlanKey key = {{[KEY_WIDTH] = job->width,
                      [KEY_HEIGHT] = job->height,
                      [KEY_RADIUS] = sl_window_radius(job)},
                     job->host_directions,
                     job->sinogram.rows};
    return sl_plan_acquire(plan, device, &type, &key);
}
