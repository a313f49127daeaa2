/* Choosing the pixels that a mixture is fitted to. */
#pragma once

#include "kernels/segment/mixture.h"

/* Whole rows of one slice, channel after channel. */
typedef struct {
    const float *values;
    const float *mask; /* one plane, not 0 inside; or NULL */
    int width, height, channels;
    /* In a volume, whether the arrays hold the same rows of the slices before and after. */
    bool has_before, has_after;
    int64_t mask_stride;
} SlSampledPlane;

SL_INLINE bool sl_is_in_mask(const SlSampledPlane *plane, int64_t pixel)
{
    return !plane->mask || fabsf(plane->mask[pixel]) > 0;
}

/* A pixel's 3 x 3 square, then the middle row of that in the slices before and after. */
#define SL_SLOPE_PLACES 15

/* The length of Prewitt's gradient over all channels, as a difference across two pixels. Its sign
 * is negative where the pixel cannot lie on the slope of a blurred edge: it is about the lowest or
 * highest of those places, or the gradient explains less than half of their variance. The pixel
 * itself stands for neighbours that hold no data. */
SL_INLINE float sl_steepness_at(const SlSampledPlane *plane, int pixel)
{
    int x = pixel % plane->width, y = pixel / plane->width;
    int64_t places[SL_SLOPE_PLACES],
        slice = (int64_t)plane->channels * plane->width * plane->height;
    for (int i = 0; i < SL_SLOPE_PLACES; i++) {
        int dz = i < 9 ? 0 : i < 12 ? -(int)plane->has_before : (int)plane->has_after;
        int other = sl_clamp(y + (i < 9 ? i / 3 - 1 : 0), 0, plane->height - 1) * plane->width +
                    sl_clamp(x + i % 3 - 1, 0, plane->width - 1);
        places[i] =
            sl_is_in_mask(plane, dz * plane->mask_stride + other) ? dz * slice + other : pixel;
    }
    double squares = 0, explained = 0, scatter = 0; /* the last two times 36 and 15 */
    float widest = 0, margin = 0;
    for (int64_t channel = 0; channel < plane->channels; channel++) {
        const float *values = plane->values + channel * plane->width * plane->height;
        float own = values[pixel], low = own, high = own, near[SL_SLOPE_PLACES];
        double sum = 0;
        for (int i = 0; i < SL_SLOPE_PLACES; i++) {
            near[i] = sl_is_finite(values[places[i]]) ? values[places[i]] : own;
            low = sl_minf(near[i], low);
            high = sl_maxf(near[i], high);
            double offset = near[i] - own;
            sum += offset;
            scatter += SL_SLOPE_PLACES * offset * offset;
        }
        double across = (near[2] - near[0]) + (near[5] - near[3]) + (near[8] - near[6]);
        double down = (near[6] - near[0]) + (near[7] - near[1]) + (near[8] - near[2]);
        double deep = (near[12] - near[9]) + (near[13] - near[10]) + (near[14] - near[11]);
        squares += deep * deep;
        squares += across * across;
        squares += down * down;
        explained += 10 * across * across + 6 * (down * down + deep * deep);
        scatter -= sum * sum;
        if (high - low > widest) {
            widest = high - low;
            margin = sl_minf(own - low, high - own);
        }
    }
    float steepness = (float)(sqrt(squares) / 3);
    return 10 * margin < widest || 5 * explained < 6 * scatter ? -steepness : steepness;
}

/* Draws one pixel from each of `count` equal stretches of the plane; all of them if count is their
 * number. A pixel outside the mask gives NaN. */
typedef struct {
    SlSampledPlane plane;
    uint64_t seed;
    int64_t count;
    float *result;
    int64_t result_stride; /* between channels */
    bool adds_steepness;   /* as one more channel */
} SlGatherSamples;

SL_INLINE void sl_gather_sample(const SlGatherSamples *job, int64_t index)
{
    const SlSampledPlane *plane = &job->plane;
    int64_t pixels = (int64_t)plane->width * plane->height;
    int64_t first = index * pixels / job->count, end = (index + 1) * pixels / job->count;
    uint64_t random = sl_random_bits(job->seed, (uint64_t)index) >> 32;
    int pixel = (int)(first + (int64_t)(random * (uint64_t)(end - first) >> 32));
    bool is_inside = sl_is_in_mask(plane, pixel);
    for (int channel = 0; channel < plane->channels; channel++)
        job->result[channel * job->result_stride + index] =
            is_inside ? plane->values[channel * pixels + pixel] : NAN;
    if (job->adds_steepness)
        job->result[plane->channels * job->result_stride + index] =
            is_inside ? sl_steepness_at(plane, pixel) : NAN;
}

#define SL_CELL_SLOTS 65536

/* An endless grid over the space of values, whose cells are hashed into slots. */
typedef struct {
    float origin[SL_MIXTURE_MAX_CHANNELS];
    float density[SL_MIXTURE_MAX_CHANNELS]; /* cells in a unit of the values */
} SlValueGrid;

/* From 0, channel by channel. The slot is the upper half of the last hash. */
SL_INLINE uint32_t sl_hash_cell(uint32_t hash, float value, float origin, float density)
{
    const float reach = 4096;
    float position = sl_minf(sl_maxf((value - origin) * density, -reach), reach);
    return ((hash ^ hash >> 15) + (uint32_t)(int32_t)(position + reach)) * 0x9e3779b1U;
}

/* The slot of a sample whose channels lie `stride` apart, or -1 if one is not finite. */
SL_INLINE int sl_value_slot(const SlValueGrid *grid, const float *sample, int64_t stride,
                            int channels)
{
    uint32_t hash = 0;
    bool is_finite = true;
    for (int channel = 0; channel < channels; channel++) {
        float value = sample[channel * stride];
        is_finite &= sl_is_finite(value);
        hash = sl_hash_cell(hash, value, grid->origin[channel], grid->density[channel]);
    }
    return is_finite ? (int)(hash >> 16) : -1;
}

/* Followed by the pixel's channels, as floats. */
typedef struct {
    uint32_t piece, pixel;
    float steepness;
} SlRarePixel;

SL_INLINE size_t sl_rare_pixel_size(int channels)
{
    return sizeof(SlRarePixel) + channels * sizeof(float);
}

/* Appends the pixels inside the mask whose slot is rare, in no particular order. */
typedef struct {
    SlSampledPlane plane;
    SlValueGrid grid;
    const uint8_t *is_rare; /* for each slot */
    uint32_t piece;
    uint32_t *count; /* added to; it may stop anywhere above `capacity` */
    uint32_t capacity;
    char *list;
} SlCollectRare;

SL_INLINE void sl_store_rare_pixel(const SlCollectRare *job, int pixel, uint32_t place)
{
    const SlSampledPlane *plane = &job->plane;
    SlRarePixel *rare =
        (SlRarePixel *)(void *)(job->list + place * sl_rare_pixel_size(plane->channels));
    rare->piece = job->piece;
    rare->pixel = (uint32_t)pixel;
    rare->steepness = sl_steepness_at(plane, pixel);
    for (int64_t channel = 0; channel < plane->channels; channel++)
        ((float *)(rare + 1))[channel] =
            plane->values[channel * plane->width * plane->height + pixel];
}

SL_INLINE bool sl_is_rare_pixel(const SlCollectRare *job, int pixel)
{
    const SlSampledPlane *plane = &job->plane;
    int slot = sl_value_slot(&job->grid, plane->values + pixel,
                             (int64_t)plane->width * plane->height, plane->channels);
    return slot >= 0 && job->is_rare[slot] && sl_is_in_mask(plane, pixel);
}

/* A pixel is pure, and no mixture of two classes, if it is flat or clearly off any slope. */
typedef struct {
    float max_flat, min_off_slope; /* steepnesses */
} SlPurity;

SL_INLINE bool sl_is_pure(SlPurity purity, float steepness)
{
    return fabsf(steepness) <= purity.max_flat || -steepness > purity.min_off_slope;
}

/* Leaves out samples, by making their first channel NaN: those in a rare slot, those beyond a
 * channel's limits and those that are not pure. */
typedef struct {
    float *samples; /* a run of `count` for each channel */
    int64_t count;
    int channels;
    SlValueGrid grid;
    const uint8_t *is_rare; /* or NULL */
    float low[SL_MIXTURE_MAX_CHANNELS], high[SL_MIXTURE_MAX_CHANNELS];
    const float *steepness; /* or NULL to take all as pure */
    SlPurity purity;
} SlSiftSamples;

SL_INLINE void sl_sift_sample(const SlSiftSamples *job, int64_t index)
{
    const float *sample = job->samples + index;
    bool is_kept = !job->steepness || sl_is_pure(job->purity, job->steepness[index]);
    for (int channel = 0; channel < job->channels; channel++)
        is_kept &= sample[channel * job->count] >= job->low[channel] &&
                   sample[channel * job->count] <= job->high[channel];
    if (is_kept && job->is_rare) {
        int slot = sl_value_slot(&job->grid, sample, job->count, job->channels);
        is_kept = slot >= 0 && !job->is_rare[slot];
    }
    if (!is_kept)
        job->samples[index] = NAN;
}
