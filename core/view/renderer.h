/* Turns requests into frames, on the engine's thread. */
#pragma once

#include "core/view/frame.h"
#include "core/view/scene.h"

/* To a monitor, the step at work while the rays of a volume's fine picture are cast. Any newer
 * request outdates it. */
#define SL_STEP_DRAWING SL_RECIPE_MAX_STEPS

/* Start it as {.engine = engine}, and clear it before the engine is freed. */
typedef struct {
    SlEngine *engine;
    SlScene shown;     /* by the last frame, for probes and panel data */
    int width, height; /* of that frame */
    bool is_on_volume; /* the frame at work, or the last, is of one */
    double us_per_ray; /* on the CPU, lately; 0 if not known */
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
    SlVector voxel;  /* in the picture of a volume, the one that x and y show */
} SlProbe;

/* Reads a pixel of the image that the last frame showed, or for a volume, one of its surface. */
SlProbe sl_renderer_probe(const SlRenderer *renderer, int64_t x, int64_t y);
