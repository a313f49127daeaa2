/* Helpers for operations that work plane by plane. */
#pragma once

#include "core/engine/channel-choice.h"
#include "core/engine/run.h"

static inline int64_t sl_plane_pixels(SlShape shape)
{
    return shape.x * shape.y;
}

/* For prepare(): the result lies on pixels of its own, so calibration and geometry are dropped. */
void sl_node_set_grid(SlNode *node, int64_t width, int64_t height);

/* For prepare(): the pixels move, so only what is tied to their positions is dropped. */
void sl_node_leave_frame(SlNode *node);

/* For prepare(): the values mean something new, with no natural display range. */
void sl_node_forget_range(SlNode *node);
void sl_node_set_channels(SlNode *node, int64_t channels);

/* The luminance of a colour image, else the mean of its channels, each of `pixels`. */
SlStatus sl_mix_to_gray(SlRun *run, const SlImageInfo *info, const float *slice, int64_t pixels,
                        float *result);

/* The channel of a whole slice that the step has chosen, or that mixture. It lies in the slice, or
 * in `scratch`, which may be reused for the next slice. */
SlStatus sl_gray_plane(SlRun *run, const SlImageInfo *info, const float *slice, SlBuffer *scratch,
                       const float **plane);
