/* The declaration of an operation, and the registry of all of them. */
#pragma once

#include "core/data/info.h"
#include "core/engine/hooks.h"
#include "core/engine/param.h"
#include "kernels/runtime/status.h"

typedef struct SlNode SlNode;
typedef struct SlRun SlRun;

typedef enum {
    SL_FAMILY_FILTER,
    SL_FAMILY_DETECT,
    SL_FAMILY_SEGMENT,
    SL_FAMILY_MEASURE,
    SL_FAMILY_TOMOGRAPHY,
    SL_FAMILY_GEOMETRY,
    SL_FAMILY_COUNT,
} SlFamily;

/* What it takes to compute a wanted box. Both `valid` and `output` contain it. */
typedef struct {
    SlBox input;  /* what run() reads */
    SlBox output; /* what run() writes */
    SlBox valid;  /* the part of `output` that equals the result on the whole image */
} SlRegion;

/* How closely the two back ends agree. All zero means exactly. */
typedef struct {
    double error;   /* the largest difference, as a share of the largest magnitude */
    double flipped; /* the share of samples that may differ by more, where a threshold decides */
} SlTolerance;

/* How a step's input is made smaller for a quick preview. */
typedef enum {
    SL_PREVIEW_NONE,
    SL_PREVIEW_IMAGE,   /* blocks of pixels are merged */
    SL_PREVIEW_EDGES,   /* the same, but thin lines stay */
    SL_PREVIEW_SAMPLES, /* one pixel stands for each block, so the histogram stays */
    SL_PREVIEW_SCAN,    /* detector columns are merged, and angles left out */
} SlPreview;

typedef struct {
    const char *id;
    int version; /* raised when the same parameters give another result */
    SlFamily family;
    const char *title, *summary; /* untranslated: a name, and one line */
    const char *help;            /* untranslated paragraphs: method, outputs and limits */
    const SlKeyword *keywords;   /* SL_KEYWORDS(): other words to find it by */
    const SlParam *params;
    int param_count;
    size_t params_size;

    SlKind expects;      /* the input that it is made for; others are accepted where they can be */
    bool draws_on_input; /* its overlays on the picture it read say more than its own image */
    const char *plot_x, *plot_y; /* columns of its table that make a curve; or NULL */
    bool passes_image;           /* it only measures: its result is its input, in the same buffer */
    SlTolerance tolerance;
    SlPreview preview;
    SlHooks hooks;

    /* Optional: what the GPU lacks to run it, translated; NULL if nothing. */
    const char *(*why_not_on_cuda)(void);

    /* Checks the parameters against the input and edits node->info, which starts as the input's.
     * It runs for every request, so it reads pixels only through sl_node_fit(). Optional. */
    bool (*prepare)(SlNode *node, GError **error);
    SlRegion (*region)(const SlNode *node, SlBox wanted);
    /* Learns from the whole data set, once for all regions. Optional. */
    SlStatus (*fit)(SlRun *run);
    /* Optional where the image passes through. */
    SlStatus (*run)(SlRun *run);
} SlOp;

int sl_op_count(void);
const SlOp *sl_op_get(int index);

/* An unknown name is SL_ERROR_USAGE, with the nearest known one in the message. */
const SlOp *sl_op_find(const char *id, GError **error);
const SlParam *sl_op_find_param(const SlOp *op, const char *key, GError **error);

/* Untranslated. */
const char *sl_family_title(SlFamily family);
