/* A step, or a file, as planned for one request: what an operation's prepare() works with. */
#pragma once

#include "core/data/key.h"
#include "core/engine/op.h"

typedef struct SlPlan SlPlan;

#define SL_MIXED_CHANNELS (-1)

struct SlNode {
    const SlOp *op;   /* NULL for a file */
    SlSource *source; /* NULL for a step */
    const void *params;
    const SlNode *input;

    /* In a preview a step has a preview node, which runs it on downsampled images. */
    const SlNode *preview_node, *original;
    int downsampling; /* the factor, in a preview node; else 1 */

    /* For prepare() to edit. */
    SlImageInfo info;
    const void *prepared; /* whatever it worked out for run() */
    bool moves_pixels;    /* implied when the width, height or depth changes */
    bool passes_image;    /* the result shares the pixels of the input */
    bool fills_in;        /* it moves pixels, and some of its own come from outside */
    /* A mask of the pixels that hold data, or NULL for all; samples that are not finite never do.
     * It has one channel, and the node's slices and time points or a single one for all. It starts
     * as the input's, and the engine moves it with the pixels. See validity.h. */
    const SlNode *valid;
    bool is_zero_outside; /* the result is 0 wherever it is not valid */
    /* What an SL_CHANNEL_PARAM came to, or SL_MIXED_CHANNELS: luminance, or the channels' mean. */
    int64_t channel;
    int64_t raw_channel;        /* the same for the channel of the raw intensities that led here */
    bool reads_labels;          /* run->input of labels stays uint32 */
    bool needs_whole_sinograms; /* passed on to later steps on the same pixels */
    /* run() fetches its inputs itself, in parts that fit. They are not read ahead. */
    bool reads_in_parts;
    int64_t min_slab_slices; /* thinner slabs of an export would read much of the input again */
    const int *slice_radii;  /* in place of info.disc_radius, one for each slice; 0 is no pixel */
    bool could_stream;       /* it takes a whole volume only because that fits */

    /* The engine's own. */
    SlPlan *plan;
    const SlNode *inputs[SL_MAX_SECONDARY_INPUTS]; /* as in op->inputs; NULL where not given */
    GSList *files;                                 /* the SlSources that its parameters name */
    int step;                 /* in the recipe; negative for files and derived nodes */
    const SlNode *space;      /* the earliest node on the same pixels */
    const SlNode *stored_raw; /* of a file that has the intensities behind its result */
    const SlNode *leader;     /* the step whose geometry it repeats on another image, or NULL */
    bool is_valid_region;
    SlKey key;          /* of the result */
    SlKey fit_key;      /* leaves out the parameters that skip the fit */
    SlKey resume_key;   /* leaves out the iteration count */
    SlKey lineage;      /* leaves out all parameters */
    int64_t iterations; /* of the resumed parameter, where prepare() resolves auto; else 0 */
};

/* Zeroed memory that lives as long as the node. Not for what grows with the data. */
void *sl_node_allocate(SlNode *node, size_t count, size_t item_size);

/* Frees `data` with the node, and returns it. */
void *sl_node_keep(SlNode *node, void *data, GDestroyNotify destroy);

/* The secondary input that the operation declares under that key, or NULL if there is none. */
const SlNode *sl_node_input(const SlNode *node, const char *key);

/* Each of the following sets such an input, returns it, and makes it part of the node's keys.
 * Messages start with `key`. */

/* `text` is a path, or @NAME for an earlier result. */
const SlNode *sl_node_open_image(SlNode *node, const char *key, const char *text, GError **error);
const SlNode *sl_node_open_source(SlNode *node, const char *key, SlSource *source);
/* Takes the input, or a result that the input comes from. */
const SlNode *sl_node_use_upstream(SlNode *node, const char *key, const SlNode *upstream);

/* Replaces it by the cached result of `op`, which has no parameters. */
const SlNode *sl_node_derive(SlNode *node, const char *key, const SlOp *op, GError **error);

/* For helper nodes. The first makes one that runs `op` on `input`, with a copy of `params`, which
 * need not be declared, or with the defaults for NULL. Its secondary inputs may be set before the
 * second prepares it. */
SlNode *sl_node_new_helper(const SlNode *owner, const SlOp *op, const void *params,
                           const SlNode *input);
bool sl_node_prepare_helper(SlNode *helper, GError **error);

/* Both at once, for one of the registered operations. `settings` are key=value words. */
const SlNode *sl_node_add_step(SlNode *owner, const SlOp *op, const char *settings,
                               const SlNode *input, GError **error);

/* For a step that looks at nothing else of its input: of a file in chunks, the others are not read.
 */
void sl_node_reads_only(SlNode *node, SlSpan channels, SlSpan columns);

/* The text becomes part of the node's keys too. */
const char *sl_node_read_text(SlNode *node, const char *key, const char *path, GError **error);

/* The step so many after the node's own in the recipe, or NULL. What prepare() takes from it must
 * reach the node's keys, as through a secondary input. */
const struct SlStep *sl_node_later_step(const SlNode *node, int ahead);

/* Whether a column of that name is shown or exported, or named by a step from the one being planned
 * on. If the answer changes the step's table, it must reach the node's keys. */
bool sl_node_wants_column(const SlNode *node, const char *name);

/* Bytes, on the back end in use. It may decide a method, but never a result. */
size_t sl_node_memory_budget(const SlNode *node);

/* For a shape that depends on the pixels: runs the operation's fit() now, unless it is cached, and
 * copies `size` bytes of its result. Call it once the keys and node->prepared are final. */
bool sl_node_fit(SlNode *node, void *copy, size_t size, GError **error);

/* Region functions. */
SlRegion sl_region_pointwise(const SlNode *node, SlBox wanted);
SlRegion sl_region_planes(const SlNode *node, SlBox wanted);

/* The wanted box and `reach` slices and rows about it, as input and as output. */
SlRegion sl_region_halo(const SlNode *node, SlBox wanted, int64_t reach_z, int64_t reach_y);

/* Regions of secondary inputs. An aligned one lies on the input's pixels, and where it has a single
 * slice or time point, that serves all. */
SlBox sl_input_aligned(const SlNode *node, SlShape shape, SlRegion region);
SlBox sl_input_whole(const SlNode *node, SlShape shape, SlRegion region);
