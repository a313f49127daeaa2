/* Turns requests into frames, on the engine's thread. */
#pragma once

#include "core/view/frame.h"
#include "core/view/scene.h"

/* Start it as {.engine = engine}, and clear it before the engine is freed. */
typedef struct {
    SlEngine *engine;
    SlScene shown; /* by the last frame, for probes and panel data */
} SlRenderer;

/* Releases the pixels last shown. The renderer stays usable. */
void sl_renderer_clear(SlRenderer *renderer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlRenderer, sl_renderer_clear)

/* Returns NULL only when cancelled. `monitor` and `on_partial` may be NULL; they share its data. */
SlFrame *sl_renderer_render(SlRenderer *renderer, const SlRequest *request,
                            const SlMonitor *monitor, SlFrameFunc on_partial);

/* A single frame, by a renderer that lasts for this call. */
SlFrame *sl_render_frame(SlEngine *engine, const SlRequest *request, const SlMonitor *monitor);

/* For the frame that the renderer has just made. NULL if cancelled. */
SlPanelData *sl_renderer_gather_panel_data(const SlRenderer *renderer, const SlRequest *request,
                                           const SlFrame *frame, const SlMonitor *monitor);

#define SL_PROBE_CHANNELS 4

/* The values under the pointer: those of a colour image, or of the channel in view. */
typedef struct {
    int64_t x, y;
    int count; /* 0 outside the image */
    double values[SL_PROBE_CHANNELS];
    bool is_outside; /* of the valid region */
} SlProbe;

/* Reads a pixel of the image that the last frame showed. */
SlProbe sl_renderer_probe(const SlRenderer *renderer, int64_t x, int64_t y);
