/* What an operation tells the window, so that it can be found, explained and edited on the picture.
 * No hook changes a result. */
#pragma once

#include "core/data/findings.h"
#include "core/engine/mapping.h"

typedef struct SlNode SlNode;
typedef struct SlRowFormat SlRowFormat;
typedef struct SlStencil SlStencil;

/* Words by which users of other programs know the operation, or one of its choices. */
typedef struct {
    const char *phrases;  /* untranslated, with commas between them: "erode, erosion" */
    const char *settings; /* key=value words that make the step do that; or NULL */
} SlKeyword;

#define SL_KEYWORDS(...) ((const SlKeyword[]){__VA_ARGS__, {NULL, NULL}})

/* Where a linear filter's kernel lies on its input. */
typedef struct {
    int border;        /* an SlBorder */
    bool is_full;      /* a result pixel lies under the kernel's last weight, not its middle one */
    bool spans_slices; /* so no sum within one plane gives the result */
} SlFilterLayout;

typedef struct {
    /* The weights as written, or as applied after any normalisation. NULL if they come from a file.
     * Those wider than `max_side` need not be made. Free with g_free(). */
    SlStencil *(*stencil)(const void *params, bool is_as_applied, int max_side);
    SlFilterLayout (*layout)(const SlNode *node);
    const char *weights_key;  /* the text parameter that takes edited weights, or NULL */
    const char *plane_advice; /* untranslated: how to keep it within a plane; or NULL */
} SlFilterHooks;

typedef struct {
    double weight;
    double *mean;       /* one for each channel */
    double *covariance; /* channels x channels */
} SlGaussian;

/* A Gaussian mixture, in one block of memory. Free with g_free(). */
typedef struct {
    int count, channels;
    SlGaussian components[];
} SlGaussians;

/* For a step that learns from strokes on its input. */
typedef struct {
    /* Text parameters: strokes (strokes.h), a class list (class-list.h), and what was learned. */
    const char *examples_key, *classes_key, *model_key;
    /* Whether it learns from examples that mean nothing on another input. */
    bool (*is_tied_to_input)(const void *params);
    /* Runs the fit, unless it is cached, and gives the text for `model_key`. */
    char *(*format_model)(SlNode *node, GError **error);
    /* A helper node that is 0 where the class is sure and 1 where two are as likely; or NULL. */
    const SlNode *(*uncertainty)(const SlNode *node);
} SlPaintHooks;

/* Every member is optional. */
typedef struct {
    /* For a transform: NULL where this step has none. `findings` may be NULL. */
    SlMapping *(*mapping)(const SlNode *node, const SlFindings *findings);
    /* A helper node for the mapping's other end, where that is not the step's input; or NULL. */
    const SlNode *(*counterpart)(const SlNode *node);
    /* A table that is edited on the card (rows.h). The step's own starts with the rows it used. */
    const SlRowFormat *rows;
    const SlFilterHooks *filter;
    const SlPaintHooks *paint;
    /* The components that were fitted to the channels of the step's input, or NULL. */
    SlGaussians *(*mixture)(const SlNode *node, const SlFindings *findings);
    /* Of such a step: the text that holds means, as "R,G,B;R,G,B", and the number of classes. */
    const char *seeds_key, *classes_key;
    /* The parameter that counts iterations. A step that stops early gives a value of this name. */
    const char *iterations_key;
    /* The parameters x, y, width and height of a rectangle that is dragged on the input. A width or
     * height of `auto` reaches the edge. */
    const char *const *rectangle_keys;
    const char *channel_key; /* an integer parameter that starts as the channel in view */
    bool spans_decades;      /* so a new step is shown on a logarithmic scale */
    /* The text that a drag over a plot of objects writes, as a formula over their columns. */
    const char *where_key;
    /* The text that names the column by which objects are coloured. The valid region is the
     * objects, and the picture that they were found in shows around them. */
    const char *color_key;
} SlHooks;

/* All its numbers are 0. */
SlGaussians *sl_gaussians_new(int count, int channels);
