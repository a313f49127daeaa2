/* Values to screen colours: crop, resample, range and colour map in one pass. */
#pragma once

#include "kernels/runtime/common.h"

#define SL_PALETTE_SIZE 256
#define SL_HATCH_PERIOD 8
#define SL_COLOR_NAN 0xffff00ffU
/* A reduced picture averages at most this many samples a side under each of its pixels. */
#define SL_RENDER_SAMPLES 8

typedef enum {
    SL_RENDER_SCALAR, /* one plane through the palette */
    SL_RENDER_COLOR,  /* three planes */
    SL_RENDER_LABELS, /* one uint32 plane; label n > 0 takes colour 1 + (n - 1) mod 255 */
} SlRenderMode;

typedef struct {
    const void *source;
    int width, height;
    SlRenderMode mode;
    float low, gain; /* level = (value - low) gain, from 0 to 255 */
    uint32_t palette[SL_PALETTE_SIZE];
    uint32_t *result; /* host; ARGB, transparent outside the image */
    int result_width, result_height;
    /* Result pixel i covers [left + i step, left + (i + 1) step); image pixel k covers [k, k + 1).
     */
    double left, top, step;
    double stretch; /* above 0: down the picture, the step is this many times shorter */
    float gamma;    /* above 0: the level, as a share of 255, is raised to this power */
    float
        log_ratio; /* above 0: that share s first becomes ln(1 + log_ratio s) / ln(1 + log_ratio) */
    const float *valid; /* a plane that is 0 where the picture is to be hatched; or NULL */
} SlRender;

/* The image pixels that stand for one result pixel along an axis. */
typedef struct {
    int first, end, stride; /* first == end outside the image */
} SlFootprint;

SL_INLINE SlFootprint sl_render_footprint(const SlRender *job, double origin, double step,
                                          int index, int length)
{
    SlFootprint footprint = {0, 0, 1};
    /* A centred picture puts a middle on a border between pixels, where rounding must not decide.
     */
    double middle = origin + (index + 0.5) * step + 1e-7;
    if (!(middle >= 0 && middle < length))
        return footprint;
    footprint.first = (int)middle;
    footprint.end = footprint.first + 1;
    if (step > 1 && job->mode != SL_RENDER_LABELS) {
        double half = step / 2;
        footprint.first = (int)fmax(middle - half + 0.5, 0.0);
        footprint.end = (int)fmin(middle + half + 0.5, (double)length);
        footprint.first = sl_min(footprint.first, footprint.end - 1);
        footprint.stride = (footprint.end - footprint.first - 1) / SL_RENDER_SAMPLES + 1;
    }
    return footprint;
}

SL_INLINE SlFootprint sl_render_columns(const SlRender *job, int x)
{
    return sl_render_footprint(job, job->left, job->step, x, job->width);
}

SL_INLINE SlFootprint sl_render_rows(const SlRender *job, int y)
{
    double step = job->stretch > 0 ? job->step / job->stretch : job->step;
    return sl_render_footprint(job, job->top, step, y, job->height);
}

SL_INLINE float sl_render_curve(float level, float gamma, float log_ratio)
{
    if (log_ratio > 0)
        level = 255 * log1pf(log_ratio * (level / 255)) / log1pf(log_ratio);
    return gamma > 0 ? 255 * powf(level / 255, gamma) : level;
}

/* The level under a footprint, leaving out NaN; -1 if nothing else is there. */
SL_INLINE int sl_render_level(const SlRender *job, const float *plane, SlFootprint x, SlFootprint y)
{
    float sum = 0, count = 0;
    for (int row = y.first; row < y.end; row += y.stride) {
        for (int column = x.first; column < x.end; column += x.stride) {
            float level = (plane[row * job->width + column] - job->low) * job->gain;
            sum += sl_minf(sl_maxf(level, 0), 255);
            count += isnan(level) ? 0.0F : 1.0F;
        }
    }
    return count > 0 ? (int)(sl_render_curve(sum / count, job->gamma, job->log_ratio) + 0.5F) : -1;
}

SL_INLINE uint32_t sl_render_pixel(const SlRender *job, const uint32_t *palette, SlFootprint x,
                                   SlFootprint y)
{
    if (x.first == x.end || y.first == y.end)
        return 0;
    if (job->mode == SL_RENDER_LABELS) {
        uint32_t label = ((const uint32_t *)job->source)[y.first * job->width + x.first];
        return palette[label == 0 ? 0 : 1 + (label - 1) % (SL_PALETTE_SIZE - 1)];
    }
    const float *planes = (const float *)job->source;
    if (job->mode == SL_RENDER_SCALAR) {
        int level = sl_render_level(job, planes, x, y);
        return level < 0 ? SL_COLOR_NAN : palette[level];
    }
    uint32_t color = 0xff;
    for (int64_t channel = 0; channel < 3; channel++) {
        int level = sl_render_level(job, planes + channel * job->width * job->height, x, y);
        if (level < 0)
            return SL_COLOR_NAN;
        color = color << 8 | (uint32_t)level;
    }
    return color;
}

/* Thin diagonal lines, halfway to grey, over what holds no data. `x` and `y` are in the result. */
SL_INLINE uint32_t sl_render_hatch(const SlRender *job, uint32_t color, SlFootprint columns,
                                   SlFootprint rows, int x, int y)
{
    if (!job->valid || (x + y) % SL_HATCH_PERIOD != 0 || color == 0 ||
        job->valid[rows.first * job->width + columns.first] != 0)
        return color;
    return 0xff404040U + (color >> 1 & 0x7f7f7fU);
}
