/* Puts a quick, reduced picture before the exact one where a step is slow. */
#pragma once

#include "core/view/renderer.h"

/* What has been learnt of each step's speed. It starts as all zero. */
typedef struct {
    struct {
        const SlOp *op;
        int factor;      /* by which its previews are reduced; 0 while it is quick */
        bool is_refused; /* it is slow, but has no quicker preview */
        bool was_slow;   /* in its last exact run */
    } steps[SL_RECIPE_MAX_STEPS];
} SlPreviews;

/* As sl_renderer_render(). A preview goes to `on_partial`, with frame->downsampling above 1. */
SlFrame *sl_renderer_render_with_preview(SlRenderer *renderer, SlPreviews *previews,
                                         const SlRequest *request, const SlMonitor *monitor,
                                         SlFrameFunc on_partial);
