/* A request for a picture, and its answer. */
#pragma once

#include "core/data/source.h"
#include "core/engine/engine.h"
#include "core/engine/recipe.h"
#include "core/view/panel-data.h"

#define SL_LISTED_CLASSES 12

typedef struct {
    SlSource *input;
    SlRecipe *recipe;
    SlView view;
    SlViewport viewport;
    /* Above 0: also render the picture under view.content.step, fitted into a surface of this size,
     * on which a point parameter can be dragged while the result is in view. */
    int inset_width, inset_height;
    bool wants_panel_data; /* from the worker; see panel-data.h */
    bool wants_reference;  /* as part of that, even if the view compares nothing */
    bool marks_invalid;    /* what lies outside the valid region is hatched */
    const char *columns;   /* of tables, that are in view; as for sl_engine_want_columns() */
} SlRequest;

/* For a request that is kept: these count references to its input and its recipe. */
void sl_request_ref(SlRequest *request);
void sl_request_unref(SlRequest *request);

typedef struct {
    SlShape shape; /* of the step's result; all 0 if it cannot be planned */
    SlKind kind;
    SlFindings *findings; /* for the slice in view; NULL if the step has not run */
    char *error;          /* why this very step fails, or NULL */
    bool was_computed;    /* for this frame, not taken from the cache */
} SlStepReport;

/* It belongs to whoever receives it, and nobody writes to it again. */
typedef struct {
    uint64_t generation; /* of the request that it answers */
    SlRecipe *recipe;    /* likewise */

    /* ARGB32, transparent outside the image. If a step fails it shows the last one before it that
     * works; it is NULL when not even the input can be read. */
    cairo_surface_t *surface;
    SlViewport viewport; /* resolved */
    SlView view;         /* resolved: the step, picture, slice and range that are shown */
    SlImageInfo info;    /* of the image shown, without its borrowed pointers */
    SlChannel
        channels[SL_COMPOSITE_CHANNELS]; /* the first ones; these strings and info.unit last */
    const char *channel_name;            /* of the one in view, or NULL */
    double data_min, data_max;           /* finite values of the slice shown */
    GArray *overlays;                    /* SlOverlay, all in the pixels of the image shown */
    GArray *numbers;                     /* SlObjectNumber; NULL without a surface */
    SlPictureAxes axes;
    int shown_step;       /* whose result that is: an earlier one for a picture or a scan */
    int subtracted_step;  /* likewise, of a difference */
    int asked_step;       /* the request's */
    bool is_on_input;     /* the image has the pixels of what that step reads */
    bool has_backdrop;    /* its labels or mask can be shown over a picture */
    bool has_scan;        /* the step has sinograms to show */
    bool has_projections; /* and projections, as its scan is not a single sinogram */
    bool is_scan;         /* the step is that scan, not reconstructed from it */
    bool is_partial;      /* an iteration on the way: view.content.step is the step at work */
    int downsampling; /* above 1: a preview from pixels this many times as wide, and also partial */

    bool has_volume; /* the image can be shown in the other modes */
    /* Of a volume. */
    int reduction;  /* above 1: from a copy whose voxels are up to so many times as wide */
    double filled;  /* the share of its slices that have arrived; below 1 it is partial */
    int coarseness; /* above 1: a ray serves so many pixels a side, and it is partial */
    uint32_t class_colors[SL_LISTED_CLASSES];
    const char *class_names[SL_LISTED_CLASSES]; /* NULL where there is none; they last */

    cairo_surface_t *inset; /* NULL unless asked for */
    SlViewport inset_viewport;
    SlPanelData *panel_data; /* NULL unless asked for, and in partial frames */

    SlStepReport *steps; /* one per step of the recipe */
    char *error;         /* the first failure on the way to the step asked for, or NULL */
    SlDeviceStatus device;
    double ms; /* from the start of the work to the finished surface */
} SlFrame;

/* Receives the partial frames of iterative steps, and owns them. */
typedef void (*SlFrameFunc)(SlFrame *frame, void *data);

void sl_frame_free(SlFrame *frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlFrame, sl_frame_free)
