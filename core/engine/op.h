/* The declaration of an operation: all that the engine, the programs and the generic tests know of
 * it. */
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
    SL_FAMILY_SIMULATION,
    SL_FAMILY_COUNT,
} SlFamily;

/* What it takes to compute a wanted box. Both `valid` and `output` contain it. */
typedef struct {
    SlBox input;  /* what run() reads */
    SlBox output; /* what run() writes */
    SlBox valid;  /* the part of `output` that equals the result on the whole image */
} SlRegion;

/* A secondary input: a mask, a kernel, or any other image that a step reads beside its input. */
typedef struct {
    const char *key; /* of the parameter that names it, if one does */
    /* The box of it, whose shape is given, that run() reads. NULL if only fit() reads it. */
    SlBox (*region)(const SlNode *node, SlShape shape, SlRegion region);
} SlInput;

#define SL_MAX_SECONDARY_INPUTS 4

/* What becomes of samples that are not finite. `ops --not-finite` explains each rule. */
typedef enum {
    SL_NAN_UNDECLARED,
    SL_NAN_SPREADS,
    SL_NAN_STAYS,
    SL_NAN_RANKS_HIGHEST,
    SL_NAN_BACKGROUND,
    SL_NAN_LEFT_OUT,
    SL_NAN_COMPARED,
    SL_NAN_REPLACED,
    SL_NAN_REFUSED,
    SL_NAN_RULE_COUNT,
} SlNanRule;

#define SL_KIND_BIT(kind) (1U << (kind))
#define SL_LABEL_KINDS (SL_KIND_BIT(SL_KIND_LABELS) | SL_KIND_BIT(SL_KIND_CLASSES))
#define SL_SEGMENTATION_KINDS (SL_LABEL_KINDS | SL_KIND_BIT(SL_KIND_MASK))

/* How closely the two back ends agree. All zero means exactly. */
typedef struct {
    double error;   /* the largest difference, as a share of the largest magnitude */
    double flipped; /* the share of samples that may differ by more, where a threshold decides */
    bool (*applies)(const void *params); /* optional: with other settings they agree exactly */
} SlTolerance;

/* How a step's input is made smaller for a quick preview. */
typedef enum {
    SL_PREVIEW_NONE,
    SL_PREVIEW_IMAGE,   /* blocks of pixels are merged */
    SL_PREVIEW_EDGES,   /* the same, but thin lines stay */
    SL_PREVIEW_SAMPLES, /* one pixel stands for each block, so the histogram stays */
    SL_PREVIEW_SCAN,    /* detector columns are merged, and angles left out */
    SL_PREVIEW_COLUMNS, /* the same for one frame that serves all angles */
} SlPreview;

typedef struct SlOp {
    const char *id;
    int version; /* raised when the same parameters give another result */
    /* key=value words for the keys that a recipe of format 1 does not name, with which it keeps its
     * result; or NULL. */
    const char *version_1_settings;
    SlFamily family;
    const char *title, *summary; /* untranslated: a name, and one line */
    const char *help;            /* untranslated paragraphs: method, outputs and limits */
    const char *quantity;        /* untranslated, optional: what its values are, for an axis */
    const SlKeyword *keywords;   /* SL_KEYWORDS(): other words to find it by */
    const SlParam *params;
    int param_count;
    size_t params_size;
    SlInput inputs[SL_MAX_SECONDARY_INPUTS];

    unsigned accepts;         /* SL_KIND_BIT() of each kind of input that it takes; 0 for all */
    const char *refusal;      /* untranslated: why not the others, and what to do */
    SlKind expects;           /* the kind that it is made for */
    const struct SlOp *needs; /* the step that Add Step puts first for another kind; or NULL */
    /* A filter or a geometry step that is as much for masks and labels as for intensities. Add Step
     * puts the others before the segmentation. */
    bool suits_objects;
    bool lists_objects; /* Add Step puts a step that numbers objects before it */
    int scan_order;     /* of a step that prepares a scan: Add Step puts lower numbers first */
    SlKind gives; /* set where the result always is a mask, or labels; else prepare() decides */

    SlNanRule nan_rule;
    const char *nan_remark; /* optional, for the reference page: what the rule leaves unsaid */
    /* Words of a recipe that ends in this step and is quick on a small picture or stack. The
     * generic tests start from it. NULL if the id alone will do. */
    const char *example;

    bool draws_on_input; /* its overlays on the picture it read say more than its own image */
    bool passes_image;   /* it only measures: its result is its input, in the same buffer */
    SlTolerance tolerance;
    SlPreview preview;
    SlHooks hooks;

    /* Optional: what the GPU lacks to run it, translated; NULL if nothing. */
    const char *(*why_not_on_cuda)(void);

    /* Checks the parameters against the input and edits node->info, which starts as the input's.
     * It runs for every request, so it reads pixels only through sl_node_fit(). Optional. */
    bool (*prepare)(SlNode *node, GError **error);
    SlRegion (*region)(const SlNode *node, SlBox wanted);
    /* For a step that only moves pixels: a helper node that moves those of `image` as `leader`
     * moves its input's. The valid region and the raw intensities follow in this way. `image` has
     * any number of channels, and may have one slice or time point for all. */
    const SlNode *(*follow)(const SlNode *leader, const SlNode *image, GError **error);
    /* Learns from the whole data set, once for all regions. Optional. */
    SlStatus (*fit)(SlRun *run);
    /* Optional where the image passes through. */
    SlStatus (*run)(SlRun *run);
} SlOp;

const char *sl_op_example(const SlOp *op);

/* The parameter that chooses one channel, or NULL. */
const SlParam *sl_op_channel_param(const SlOp *op);

/* An unknown key is SL_ERROR_USAGE, with the known ones in the message. */
const SlParam *sl_op_find_param(const SlOp *op, const char *key, GError **error);

/* Untranslated. */
const char *sl_family_title(SlFamily family);
