/* What the window shows beside a frame's picture. It is made from what that frame left cached. */
#pragma once

#include "core/engine/hooks.h"
#include "core/ops/common/stencil.h"
#include "core/view/histogram.h"
#include "core/view/measurements.h"
#include "core/view/picture-axes.h"

#define SL_SCATTER_SAMPLES 4096

typedef struct {
    cairo_surface_t *surface; /* NULL if there is none */
    SlViewport viewport;
    SlView view;
    int step; /* whose result it is */
    GArray *overlays;
    SlPictureAxes axes;
} SlSidePicture;

/* What a mixture was fitted to, in the slice in view. */
typedef struct {
    int channels; /* 0 if the step in view is no mixture */
    bool is_color;
    SlHistogram histogram; /* of a single channel */
    int count;
    float *samples;         /* of several channels: `count` values of each in turn */
    SlGaussians *gaussians; /* or NULL */
} SlMixtureData;

typedef struct {
    SlHistogram histogram;
    SlTable *profile;            /* the distance along the view's line, then the values; or NULL */
    SlMeasurements measurements; /* of the recipe's marks; its rows may be NULL */
    SlSidePicture reference;

    /* While the view explains. */
    SlMapping *mapping;
    SlSidePicture counterpart; /* the other end of the mapping */
    bool shows_transform;      /* the frame does, and so the counterpart is the picture */
    SlMixtureData mixture;
    SlStencil *response; /* of the step's kernel */
} SlPanelData;

void sl_panel_data_free(SlPanelData *panel_data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlPanelData, sl_panel_data_free)

/* The line of a view's profile, within an image: its own, or else one across the middle. */
void sl_view_profile_line(const SlView *view, SlShape shape, SlPoint ends[2]);
