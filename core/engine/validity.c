#include "core/engine/validity.h"

#include "core/data/source.h"
#include "core/engine/run.h"
#include "kernels/point/kernels.h"

/* No padding, since its bytes go into the key. */
typedef struct {
    int64_t test, channel, radius;
    int64_t is_for_each_slice;
    SlKey radii; /* of those in `prepared`, one for each slice */
} Restriction;

static SlBox input_region(const SlNode *node, SlShape shape, SlRegion region)
{
    return sl_input_aligned(node, shape, (SlRegion){.input = region.output});
}

static SlStatus fetch_input(SlRun *run, const char *key, SlBlock *block, int64_t *slice_stride)
{
    const SlNode *image = sl_node_input(run->node, key);
    if (!image)
        return SL_OK;
    SlShape shape = image->info.shape;
    *slice_stride = shape.z > 1 ? shape.c * run->region.output.y.count * shape.x : 0;
    return sl_run_fetch(run, image, input_region(run->node, shape, run->region), block);
}

/* The node's input gives only the size of a plane. */
static bool prepare_restriction(SlNode *node, G_GNUC_UNUSED GError **error)
{
    SlShape shape = node->info.shape;
    shape.c = 1;
    if (!((const Restriction *)node->params)->is_for_each_slice)
        shape.t = shape.z = 1;
    for (int i = 0; i < SL_MAX_SECONDARY_INPUTS; i++) {
        shape.t = MAX(shape.t, node->inputs[i] ? node->inputs[i]->info.shape.t : 1);
        shape.z = MAX(shape.z, node->inputs[i] ? node->inputs[i]->info.shape.z : 1);
    }
    node->info =
        (SlImageInfo){.shape = shape, .white = 1}; /* plain values, so that steps average them */
    return true;
}

static SlRegion region_of_restriction(G_GNUC_UNUSED const SlNode *node, SlBox wanted)
{
    return (SlRegion){.output = wanted, .valid = wanted};
}

static SlStatus run_restriction(SlRun *run)
{
    const Restriction *rule = run->params;
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    SlRestrictValid job = {.test = (SlValidTest)rule->test,
                           .channels = 1,
                           .radius = (int)rule->radius,
                           .width = (int)shape.x,
                           .height = (int)shape.y,
                           .first_row = (int)box.y.start,
                           .rows = (int)box.y.count,
                           .slices = box.z.count,
                           .result = run->output};
    SL_BLOCK before = {0};
    SL_BLOCK tested = {0};
    SL_TRY(fetch_input(run, "before", &before, &job.before_stride));
    SL_TRY(fetch_input(run, "tested", &tested, &job.tested_stride));
    job.before = before.data;
    job.tested = tested.data;
    if (job.test == SL_VALID_FINITE && rule->channel == SL_MIXED_CHANNELS)
        job.channels = (int)sl_node_input(run->node, "tested")->info.shape.c;
    else if (job.test == SL_VALID_FINITE)
        job.tested += rule->channel * box.y.count * shape.x;
    const int *radii = run->prepared;
    if (!radii)
        return SL_KERNEL(run, restrict_valid, &job);
    job.slices = 1;
    for (int64_t z = box.z.start; z < sl_span_end(box.z);
         z++, job.result += box.y.count * shape.x) {
        job.radius = radii[z] > 0 ? radii[z] : -1;
        SL_TRY(SL_KERNEL(run, restrict_valid, &job));
    }
    return SL_OK;
}

static const SlOp restriction_op = {
    .id = "valid-region",
    .params_size = sizeof(Restriction),
    .inputs = {{"before", input_region}, {"tested", input_region}},
    .prepare = prepare_restriction,
    .region = region_of_restriction,
    .run = run_restriction,
};

static SlNode *restrict_valid(const SlNode *grid, const SlNode *valid, const SlNode *tested,
                              Restriction rule)
{
    SlNode *node = sl_node_new_helper(grid, &restriction_op, &rule, grid);
    SlShape shape = grid->info.shape;
    node->key = sl_key_mix(sl_key_mix((SlKey){0}, &rule, sizeof rule), &shape, sizeof shape);
    node->is_valid_region = true;
    if (valid)
        sl_node_use_upstream(node, "before", valid);
    if (tested)
        sl_node_use_upstream(node, "tested", tested);
    sl_node_prepare_helper(node, NULL);
    return node;
}

const SlNode *sl_valid_within(const SlNode *valid, const SlNode *mask)
{
    return restrict_valid(mask, valid, mask, (Restriction){.test = SL_VALID_NOT_ZERO});
}

const SlNode *sl_valid_where_finite(const SlNode *valid, const SlNode *image, int64_t channel)
{
    bool holds_integers = image->source && image->source->dtype >= SL_DTYPE_BOOL &&
                          image->source->dtype <= SL_DTYPE_INT64 && !image->source->gaps;
    if (holds_integers || sl_kind_is_segmentation(image->info.kind))
        return valid;
    return restrict_valid(image, valid, image, (Restriction){SL_VALID_FINITE, .channel = channel});
}

const SlNode *sl_valid_for_each_slice(const SlNode *image)
{
    SlShape own = image->valid->info.shape, all = image->info.shape;
    if (own.t == all.t && own.z == all.z)
        return image->valid;
    return restrict_valid(image, image->valid, NULL,
                          (Restriction){SL_VALID_IN_DISC, .is_for_each_slice = true});
}

static bool prepare_blank(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info = node->input->info;
    return true;
}

static SlStatus run_blank(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    SlBox box = run->region.output;
    SlBlankInvalid job = {.source = run->input,
                          .result = run->output,
                          .slices = box.z.count,
                          .channels = (int)shape.c,
                          .pixels = (int)(box.y.count * shape.x),
                          .filling = *(const float *)run->params};
    SL_BLOCK valid = {0};
    SL_TRY(fetch_input(run, "valid", &valid, &job.valid_stride));
    job.valid = valid.data;
    return SL_KERNEL(run, blank_invalid, &job);
}

static const SlOp blank_op = {
    .id = "blank",
    .params_size = sizeof(float),
    .inputs = {{"valid", input_region}},
    .prepare = prepare_blank,
    .region = sl_region_pointwise,
    .run = run_blank,
};

const SlNode *sl_fill_invalid(const SlNode *image, float filling)
{
    if (!image->valid || sl_kind_holds_labels(image->info.kind))
        return image;
    SlNode *node = sl_node_new_helper(image, &blank_op, &filling, image);
    sl_node_use_upstream(node, "valid", image->valid);
    sl_node_prepare_helper(node, NULL);
    return node;
}

const SlNode *sl_blank_invalid(const SlNode *image)
{
    return sl_fill_invalid(image, NAN);
}

void sl_node_blank_input(SlNode *node)
{
    node->input = sl_blank_invalid(node->input);
}

/* Steps may move each slice and time point in its own way. */
static const SlNode *follow_valid(const SlNode *node, GError **error)
{
    const SlNode *valid = node->input->valid;
    SlShape all = node->input->info.shape, own = valid ? valid->info.shape : all;
    bool is_partly_shared = own.t * own.z > 1 && own.t * own.z < all.t * all.z;
    if (!valid || is_partly_shared || !valid->is_valid_region)
        valid =
            restrict_valid(node->input, valid, NULL,
                           (Restriction){SL_VALID_IN_DISC, .is_for_each_slice = is_partly_shared});
    const SlNode *moved = node->op->follow(node, valid, error);
    return moved ? restrict_valid(moved, NULL, moved, (Restriction){.test = SL_VALID_COVERED})
                 : NULL;
}

static const SlNode *restrict_to_discs(const SlNode *node)
{
    Restriction rule = {SL_VALID_IN_DISC, .radius = (int64_t)node->info.disc_radius,
                        .is_for_each_slice = node->slice_radii != NULL};
    if (node->slice_radii)
        rule.radii =
            sl_key_mix(rule.radii, node->slice_radii, (size_t)node->info.shape.z * sizeof(int));
    SlNode *valid = restrict_valid(node, NULL, NULL, rule);
    valid->prepared = node->slice_radii;
    return valid;
}

bool sl_node_settle_validity(SlNode *node, GError **error)
{
    if (node->is_valid_region)
        node->valid = NULL;
    if (node->space != node || node->is_valid_region)
        return true;
    node->valid = NULL;
    if (node->leader)
        return true;
    if (!node->op->follow)
        node->raw_channel = SL_MIXED_CHANNELS;
    if (node->info.disc_radius > 0) {
        node->valid = restrict_to_discs(node);
        node->is_zero_outside = true;
    } else if (node->op->follow && (node->input->valid || node->fills_in)) {
        node->valid = follow_valid(node, error);
        return node->valid != NULL;
    }
    return true;
}

/* A preview has no exact geometry to repeat. */
static bool can_be_followed(const SlNode *step)
{
    return step->op && step->op->follow && !step->preview_node;
}

static bool leads_to(const SlNode *image, const SlNode *target)
{
    for (const SlNode *space = target->space; space != image->space; space = space->input->space)
        if (!can_be_followed(space))
            return false;
    return true;
}

const SlNode *sl_bring_along(const SlNode *image, const SlNode *target, GError **error)
{
    const SlNode *step = target->space;
    if (step == image->space || !leads_to(image, target))
        return image;
    image = sl_bring_along(image, step->input, error);
    return image ? step->op->follow(step, image, error) : NULL;
}

const SlNode *sl_raw_intensities(const SlNode *node, GError **error)
{
    const SlNode *origin = node->space;
    while (can_be_followed(origin))
        origin = origin->input->space;
    return sl_bring_along(origin->stored_raw ? origin->stored_raw : origin, node, error);
}

const SlNode *sl_follow_with(const SlNode *leader, const void *params, const SlNode *image,
                             GError **error)
{
    SlNode *follower = sl_node_new_helper(leader, leader->op, params, image);
    follower->leader = leader;
    follower->key = sl_key_mix(follower->key, &leader->lineage, sizeof leader->lineage);
    return sl_node_prepare_helper(follower, error) ? follower : NULL;
}
