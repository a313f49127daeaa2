/* What an export computes, and where it goes. */
#pragma once

#include "core/data/source.h"
#include "core/engine/engine.h"
#include "core/figure/figure.h"
#include "core/io/common/sink.h"
#include "core/recipe/sweep.h"
#include "core/view/view.h"

/* One image file for each of these, as "a-007.png" for the path "a.png". */
typedef enum {
    SL_NUMBER_NONE,
    SL_NUMBER_SLICES, /* pictures, which then share one range, or TIFFs */
    SL_NUMBER_TIMES,  /* pictures */
    SL_NUMBER_SWEEP,
    SL_NUMBER_TURNS, /* pictures of a volume, at equal steps of the azimuth through a full turn */
} SlNumbering;

#define SL_MAX_TURNTABLE_FRAMES 100000

typedef struct {
    SlSource *input;
    SlRecipe *recipe;
    const SlRecipe *learned; /* the export's own: the same steps with their models, as saved */
    /* view.content.step is the last step to run. The rest styles a figure, which shows slice
     * view.content.z (SL_MIDDLE_SLICE: the middle of `slices`). Its range also scales integer
     * output. */
    SlView view;
    SlSpan slices; /* of the result; a count of 0 means to the end */
    SlDtype dtype; /* uint16 makes a PNG hold the values instead of a figure */
    SlPart part;   /* a shard adds these slices to the folder at image_path */
    SlFigure figure;
    SlNumbering numbering;
    int turntable_frames;
    /* With a sweep the image is a contact sheet, or a stack of the results, and the table has the
     * steps' numbers against the parameter. */
    SlSweep sweep;
    cairo_surface_t **surface; /* in place of image_path: receives the figure's pixels */
    /* Each may be NULL. Either all of them appear, or none. */
    const char *image_path, *table_path, *report_path, *recipe_path;
    const char *measurements_path; /* likewise: what the marks measure on the picture in view */
    /* Likewise: the last table as a plot, of the columns "X" or "X,Y", or for NULL of its own. */
    const char *plot_path, *plot_columns;
    bool table_is_optional;  /* it is left out if no step makes one */
    const char *recipe_file; /* where the steps came from, or NULL; only they may replace it */
    /* Optional. It is called once all files are written, before any takes its place, with their
     * SlOutput pointers and the findings. Whoever sets it answers for older numbered files. */
    bool (*before_commit)(void *data, const GPtrArray *outputs, const GPtrArray *findings,
                          GError **error);
    void *commit_data;
} SlExport;

/* The table that an export with these findings writes, or NULL. */
const SlTable *sl_export_last_table(const GPtrArray *findings);
