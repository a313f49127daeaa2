/* Monte Carlo light transport through voxels. A photon's weight falls by Beer's law along its path,
 * and the fluence is the weighted path length in each voxel. Lengths count in the voxel's longest
 * side.
 *
 * A path depends on the seed and the photon's number alone. It takes only arithmetic that rounds
 * alike on both back ends, and all sums are integers, so results agree to the bit. */
#pragma once

#include "kernels/runtime/atomics.h"
#include "kernels/runtime/cpu/elementary.h"

#define SL_MAX_MEDIA 256

/* Gives each voxel the index of its label in a rising list. NaN counts as 0. */
typedef struct {
    const float *source, *labels;
    uint8_t *result;
    int64_t count;
    int label_count;
    int fallback;   /* the index for a label that is not listed */
    float *unknown; /* host: the greatest such label, or NaN */
} SlAssignMedia;

/* `unknown` is raised to the rank of a label that is not listed. */
SL_INLINE uint8_t sl_assign_medium(const SlAssignMedia *job, float value, uint64_t *unknown)
{
    float label = isnan(value) ? 0 : value;
    int low = 0, high = job->label_count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        low = job->labels[middle] < label ? middle + 1 : low;
        high = job->labels[middle] < label ? high : middle;
    }
    if (job->labels[low] == label)
        return (uint8_t)low;
    sl_atomic_raise(unknown, sl_float_rank(label));
    return (uint8_t)job->fallback;
}

typedef struct {
    float absorption, scattering;
    float free_path; /* 1 / scattering, but finite */
    float reach;     /* the longest step: half an absorption length, but finite */
    float anisotropy, index;
} SlMedium;

SL_INLINE SlMedium sl_medium(double absorption, double scattering, double anisotropy, double index)
{
    SlMedium medium = {(float)absorption,
                       (float)scattering,
                       (float)(1 / fmax(scattering, 1e-30)),
                       (float)(0.5 / fmax(absorption, 1e-30)),
                       (float)anisotropy,
                       (float)index};
    return medium;
}

typedef enum {
    SL_FATE_REFLECTED,   /* it left through the first slice */
    SL_FATE_TRANSMITTED, /* through the last */
    SL_FATE_ESCAPED,     /* through a side */
    SL_FATE_STOPPED,     /* after SL_MAX_PHOTON_STEPS */
    SL_FATE_COUNT,
    SL_FATE_ABSORBED = SL_FATE_COUNT,
    SL_FATE_OPEN,
} SlPhotonFate;

#define SL_MAX_PHOTON_STEPS (1 << 21)
/* The units of the integer sums. They leave room for 1e10 photons. */
#define SL_TRACK_SCALE 0x1p24F
#define SL_WEIGHT_SCALE 0x1p28F
/* A lighter photon plays Russian roulette, for twice its weight. */
#define SL_ROULETTE_WEIGHT 0x1p-8F

/* Adds the photons first, first + 1, ... of a pencil beam that starts at the top of slice 0. Air
 * surrounds the volume. */
typedef struct {
    const uint8_t *voxels; /* indices into `media` */
    const SlMedium *media;
    int width, height, depth;
    float size_x, size_y, size_z; /* of a voxel */
    int source_x, source_y;       /* the voxel that the beam enters */
    float offset_x, offset_y;     /* within it, clear of its walls */
    float weight;                 /* what the specular reflection leaves */
    uint64_t seed;
    int64_t first, count; /* the count is below 2^31 */
    uint64_t *tracks;     /* for each voxel */
    uint64_t *sums;       /* for each fate: the weights, and then their squares */
} SlTracePhotons;

typedef struct {
    float x, y, z;    /* within the voxel */
    float ux, uy, uz; /* the direction */
    float weight;
    float depth; /* the optical depth left until it scatters */
    float track; /* in this voxel, and not yet added */
    int column, row, slice, steps, medium_index;
    int64_t voxel;
    uint64_t counter;
    SlMedium medium;
} SlPhoton;

SL_INLINE uint64_t sl_photon_draw(SlPhoton *photon)
{
    return sl_random_bits(0, photon->counter++);
}

/* Exponential, from the top 23 bits. */
SL_INLINE float sl_optical_depth(uint64_t bits)
{
    return -sl_log(((float)(int32_t)(bits >> 41) + 0.5F) * 0x1p-23F);
}

SL_INLINE void sl_photon_launch(const SlTracePhotons *job, int64_t number, SlPhoton *photon)
{
    photon->x = job->offset_x;
    photon->y = job->offset_y;
    photon->z = photon->ux = photon->uy = photon->track = 0;
    photon->uz = 1;
    photon->weight = job->weight;
    photon->column = job->source_x;
    photon->row = job->source_y;
    photon->slice = photon->steps = 0;
    photon->voxel = (int64_t)job->source_y * job->width + job->source_x;
    photon->medium_index = job->voxels[photon->voxel];
    photon->medium = job->media[photon->medium_index];
    photon->counter = sl_random_bits(job->seed, (uint64_t)number);
    photon->depth = sl_optical_depth(sl_photon_draw(photon));
}

/* Every photon passes the voxels near the source, so each block of threads sums those apart: a cube
 * of 32-bit counters, whose carries go to the volume. */
#define SL_NEAR_SIDE 16
#define SL_NEAR_VOXELS (SL_NEAR_SIDE * SL_NEAR_SIDE * SL_NEAR_SIDE)

SL_INLINE void sl_photon_deposit(const SlTracePhotons *job, SlPhoton *photon, uint32_t *near)
{
    uint32_t amount = (uint32_t)(photon->track * SL_TRACK_SCALE + 0.5F);
    photon->track = 0;
    unsigned x = (unsigned)(photon->column - job->source_x + SL_NEAR_SIDE / 2);
    unsigned y = (unsigned)(photon->row - job->source_y + SL_NEAR_SIDE / 2);
    unsigned z = (unsigned)photon->slice;
    uint64_t rest = amount;
    if ((x | y | z) < SL_NEAR_SIDE) {
        unsigned at = (z * SL_NEAR_SIDE + y) * SL_NEAR_SIDE + x;
#ifdef __CUDA_ARCH__
        uint32_t sum = atomicAdd(&near[at], amount) + amount;
#else
        uint32_t sum = near[at] += amount;
#endif
        rest = sum < amount ? (uint64_t)1 << 32 : 0;
    }
    if (rest > 0)
        sl_atomic_add(&job->tracks[photon->voxel], rest);
}

/* A counter that is not 0 belongs to a voxel of the volume. */
SL_INLINE void sl_flush_near(const SlTracePhotons *job, const uint32_t *near, int at)
{
    int x = at % SL_NEAR_SIDE + job->source_x - SL_NEAR_SIDE / 2;
    int y = at / SL_NEAR_SIDE % SL_NEAR_SIDE + job->source_y - SL_NEAR_SIDE / 2;
    int64_t z = at / (SL_NEAR_SIDE * SL_NEAR_SIDE);
    if (near[at] > 0)
        sl_atomic_add(&job->tracks[(z * job->height + y) * job->width + x], near[at]);
}

/* Henyey and Greenstein's cosine, from a number that is uniform in (-1, 1). This form of the
 * inverse distribution holds at g = 0 too. */
SL_INLINE float sl_scattering_cosine(float g, float uniform)
{
    float t = (uniform + g) / (1 + g * uniform);
    return sl_minf(sl_maxf(t + 0.5F * g * (1 - t * t), -1), 1);
}

SL_INLINE void sl_photon_scatter(SlPhoton *photon)
{
    uint64_t bits = sl_photon_draw(photon);
    photon->depth = sl_optical_depth(bits);
    float uniform = ((float)(int32_t)(bits >> 19 & 0x3fffff) + 0.5F) * 0x1p-21F - 1;
    float along = sl_scattering_cosine(photon->medium.anisotropy, uniform);
    float aside = sqrtf(sl_maxf(1 - along * along, 1e-12F));

    /* The azimuth is twice an angle within a quarter turn, mirrored by one more bit. */
    float half = (((float)(int32_t)(bits >> 1 & 0x3ffff) + 0.5F) * 0x1p-18F - 0.5F) * 1.57079633F;
    float square = half * half;
    float sine = half * (1 - square * (1 / 6.0F - square * (1 / 120.0F - square * (1 / 5040.0F))));
    float cosine = 1 - square * (0.5F - square * (1 / 24.0F - square * (1 / 728.0F)));
    float a = (bits & 1 ? aside : -aside) * (1 - 2 * sine * sine), b = aside * 2 * sine * cosine;

    /* The reflection that takes the z axis to the old direction takes these to the new one. */
    float ux = photon->ux, uy = photon->uy, uz = photon->uz, sign = uz < 0 ? -1.0F : 1.0F;
    float shared = a * ux + b * uy, kept = along - shared / (1 + sign * uz);
    float x = a + kept * ux, y = b + kept * uy, z = along * uz - sign * shared;
    float correction = 1.5F - 0.5F * (x * x + y * y + z * z);
    photon->ux = x * correction;
    photon->uy = y * correction;
    photon->uz = z * correction;
}

SL_INLINE void sl_set_axis(int axis, float value, float *x, float *y, float *z)
{
    *x = axis == 0 ? value : *x;
    *y = axis == 1 ? value : *y;
    *z = axis == 2 ? value : *z;
}

/* By Fresnel's equations for unpolarised light, and Snell's law. False if it is reflected. `normal`
 * is the direction's part along the axis. */
SL_INLINE bool sl_photon_refract(SlPhoton *photon, int axis, float normal, float index)
{
    float ratio = photon->medium.index / index, in = fabsf(normal);
    float out = sqrtf(sl_maxf(1 - ratio * ratio * (1 - in * in), 0));
    bool passes = out > 0;
    if (passes) {
        float s = (ratio * in - out) / (ratio * in + out);
        float p = (in - ratio * out) / (in + ratio * out);
        passes = (float)(int32_t)(sl_photon_draw(photon) >> 40) * 0x1p-23F >= s * s + p * p;
    }
    float scale = passes ? ratio : 1;
    photon->ux *= scale;
    photon->uy *= scale;
    photon->uz *= scale;
    float turned = passes ? (normal < 0 ? -out : out) : -normal;
    sl_set_axis(axis, turned, &photon->ux, &photon->uy, &photon->uz);
    return passes;
}

/* The photon has come to the wall of its voxel across that axis. */
SL_INLINE SlPhotonFate sl_photon_cross(const SlTracePhotons *job, SlPhoton *photon, int axis,
                                       uint32_t *near)
{
    float normal = axis == 0 ? photon->ux : axis == 1 ? photon->uy : photon->uz;
    int sign = normal < 0 ? -1 : 1;
    int column = photon->column + (axis == 0 ? sign : 0),
        row = photon->row + (axis == 1 ? sign : 0);
    int slice = photon->slice + (axis == 2 ? sign : 0);
    bool leaves = (unsigned)column >= (unsigned)job->width ||
                  (unsigned)row >= (unsigned)job->height || (unsigned)slice >= (unsigned)job->depth;
    int stride = axis == 0 ? 1 : axis == 1 ? job->width : job->width * job->height;
    int64_t voxel = photon->voxel + (sign < 0 ? -stride : stride);
    int medium = leaves ? -1 : job->voxels[voxel];
    if (medium != photon->medium_index) {
        float index = leaves ? 1 : job->media[medium].index;
        if (index != photon->medium.index && !sl_photon_refract(photon, axis, normal, index))
            return SL_FATE_OPEN;
        if (leaves)
            return axis < 2 ? SL_FATE_ESCAPED : sign < 0 ? SL_FATE_REFLECTED : SL_FATE_TRANSMITTED;
        photon->medium_index = medium;
        photon->medium = job->media[medium];
    }
    sl_photon_deposit(job, photon, near);
    float size = axis == 0 ? job->size_x : axis == 1 ? job->size_y : job->size_z;
    sl_set_axis(axis, sign < 0 ? size : 0, &photon->x, &photon->y, &photon->z);
    photon->column = column;
    photon->row = row;
    photon->slice = slice;
    photon->voxel = voxel;
    return SL_FATE_OPEN;
}

/* The distance to the next wall. Gaps are compared by cross products, which saves two divisions. */
SL_INLINE float sl_photon_find_wall(const SlTracePhotons *job, const SlPhoton *photon, int *axis)
{
    float gap_x = photon->ux < 0 ? photon->x : job->size_x - photon->x;
    float gap_y = photon->uy < 0 ? photon->y : job->size_y - photon->y;
    float gap = photon->uz < 0 ? photon->z : job->size_z - photon->z;
    float speed = sl_maxf(fabsf(photon->uz), 1e-12F);
    bool is_x = gap_x * speed < gap * fabsf(photon->ux);
    gap = is_x ? gap_x : gap;
    speed = is_x ? fabsf(photon->ux) : speed;
    bool is_y = gap_y * speed < gap * fabsf(photon->uy);
    gap = is_y ? gap_y : gap;
    speed = is_y ? fabsf(photon->uy) : speed;
    *axis = is_y ? 1 : is_x ? 0 : 2;
    return sl_maxf(gap, 1e-12F) / sl_maxf(speed, 1e-12F);
}

/* (1 - exp(-x)) / x, to 2e-7 for x up to a half. */
SL_INLINE float sl_mean_transmission(float x)
{
    float tail = 1 / 120.0F - x * (1 / 720.0F - x * (1 / 5040.0F));
    return 1 - x * (0.5F - x * (1 / 6.0F - x * (1 / 24.0F - x * tail)));
}

/* Moves the photon to its next event. Once its fate is settled, it is added to `sums`. */
SL_INLINE bool sl_photon_step(const SlTracePhotons *job, SlPhoton *photon, uint32_t *near,
                              uint64_t *sums)
{
    int axis;
    float to_wall = sl_photon_find_wall(job, photon, &axis);
    float to_scatter = photon->depth * photon->medium.free_path;
    float step = sl_minf(sl_minf(to_wall, to_scatter), photon->medium.reach);
    float track = photon->weight * step * sl_mean_transmission(photon->medium.absorption * step);
    photon->track += track;
    photon->weight -= photon->medium.absorption * track;
    photon->depth = sl_maxf(photon->depth - photon->medium.scattering * step, 1e-12F);
    photon->x += step * photon->ux;
    photon->y += step * photon->uy;
    photon->z += step * photon->uz;

    SlPhotonFate fate = SL_FATE_OPEN;
    if (step == to_wall)
        fate = sl_photon_cross(job, photon, axis, near);
    else if (step == to_scatter)
        sl_photon_scatter(photon);
    if (fate == SL_FATE_OPEN && photon->weight < SL_ROULETTE_WEIGHT) {
        photon->weight *= 2;
        fate = sl_photon_draw(photon) >> 63 ? SL_FATE_OPEN : SL_FATE_ABSORBED;
    }
    if (fate == SL_FATE_OPEN && ++photon->steps == SL_MAX_PHOTON_STEPS)
        fate = SL_FATE_STOPPED;
    if (fate != SL_FATE_OPEN || photon->track > 128) /* the counters hold 256 */
        sl_photon_deposit(job, photon, near);
    if (fate < SL_FATE_COUNT) {
        float scaled = photon->weight * SL_WEIGHT_SCALE;
        sl_atomic_add(&sums[fate], (uint32_t)scaled);
        sl_atomic_add(&sums[SL_FATE_COUNT + fate], (uint32_t)(scaled * photon->weight));
    }
    return fate == SL_FATE_OPEN;
}

/* result = tracks x scale, and times the voxel's absorption if there are media. */
typedef struct {
    const uint64_t *tracks;
    const uint8_t *voxels;
    const SlMedium *media; /* or NULL */
    float *result;
    int64_t count;
    double scale;
} SlScaleTracks;

SL_INLINE float sl_scale_track(const SlScaleTracks *job, int64_t at)
{
    double factor = job->media ? job->media[job->voxels[at]].absorption : 1;
    return (float)((double)job->tracks[at] * job->scale * factor);
}
