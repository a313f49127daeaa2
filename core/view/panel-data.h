/* What the window shows beside a frame's picture. It is made from what that frame left cached. */
#pragma once

#include "core/ops/common/stencil.h"
#include "core/view/coordinate-mapping.h"
#include "core/view/frame.h"
#include "core/view/histogram.h"

#define SL_SCATTER_SAMPLES 4096

typedef struct {
    cairo_surface_t *surface; /* NULL if there is none */
    SlViewport viewport;
    SlView view;
    int step; /* whose result it is */
    GArray *overlays;
} SlPicture;

/* What a mixture was fitted to, in the slice in view. */
typedef struct {
    int channels; /* 0 if the step in view is no mixture */
    bool is_color;
    SlHistogram histogram; /* of a single channel */
    int count;
    float *samples; /* of several channels: `count` values of each in turn */
} SlMixtureData;

struct SlDetails {
    SlHistogram histogram;
    SlTable *profile; /* the distance along the view's line, then the values; or NULL */
    SlPicture reference;

    /* While the view explains. */
    SlLink *link;
    SlPicture counterpart; /* the other end of the link */
    bool shows_transform;  /* the frame does, and so the counterpart is the picture */
    SlMixtureData mixture;
    SlStencil *response; /* of the step's kernel */
};

/* Straight after sl_engine_render() has made the frame. NULL if cancelled. */
SlDetails *sl_engine_gather_details(SlEngine *engine, const SlRequest *request,
                                    const SlFrame *frame, const SlMonitor *monitor);
void sl_details_free(SlDetails *details);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlDetails, sl_details_free)

/* The line of a view's profile, within an image: its own, or else one across the middle. */
void sl_view_profile_line(const SlView *view, SlShape shape, SlPoint ends[2]);
