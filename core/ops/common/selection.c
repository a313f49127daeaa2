#include "core/ops/common/selection.h"

#include "core/ops/common/planes.h"
#include "kernels/measure/kernels.h"

#define SLAB_SAMPLES ((int64_t)1 << 26)
/* The steps before need room for several slabs. */
#define BUDGET_SHARE 8

bool sl_node_prepare_selection(SlNode *node, const char *mask, GError **error)
{
    node->reads_labels = true;
    return sl_node_open_mask(node, mask, error);
}

bool sl_node_prepare_foreground(SlNode *node, const char *mask, GError **error)
{
    node->reads_labels = true;
    node->is_zero_outside = true;
    return (node->input->is_zero_outside ? sl_node_open_own_mask : sl_node_open_mask)(node, mask,
                                                                                      error);
}

bool sl_node_require_one_channel(const SlNode *node, GError **error)
{
    int64_t channels = node->input->info.shape.c;
    return channels == 1 ||
           sl_fail(error, SL_ERROR_DATA,
                   _("the image has %lld channels; put channel, gray or threshold first"),
                   (long long)channels);
}

void sl_selection_clear(SlSelection *selection)
{
    sl_block_release(&selection->values);
    sl_block_release(&selection->mask);
}

static SlStatus select_box(SlRun *run, SlBox box, const void *values, SlSelection *selection)
{
    const SlImageInfo *info = &run->node->input->info;
    int64_t mask_stride;
    SL_TRY(sl_fetch_mask(run, box, &selection->mask, &mask_stride));
    selection->box = box;
    selection->voxels = (SlVoxels){
        .extent = {(int)info->shape.x, (int)box.y.count, box.z.count},
        .values = values,
        .stride = info->shape.c * box.y.count * info->shape.x,
        .holds_labels = sl_kind_holds_labels(info->kind) && run->node->reads_labels,
        .mask = selection->mask.data,
        .mask_stride = mask_stride,
    };
    return SL_OK;
}

SlStatus sl_select_input(SlRun *run, SlSelection *selection)
{
    return select_box(run, run->region.input, run->input, selection);
}

static SlStatus visit_box(SlRun *run, SlBox box, SlSlabVisitor visit, void *data)
{
    g_auto(SlSelection) slab = {0};
    SL_TRY(sl_run_fetch_labels(run, run->node->input, box, &slab.values));
    SL_TRY(select_box(run, box, slab.values.data, &slab));
    return visit(run, &slab, data);
}

SlStatus sl_visit_time_point(SlRun *run, int64_t t, SlSlabVisitor visit, void *data)
{
    SlShape shape = run->node->input->info.shape;
    int64_t room = (int64_t)(run->device->memory_budget / BUDGET_SHARE / sizeof(float));
    int64_t thickness = MAX(MIN(SLAB_SAMPLES, room) / (shape.c * sl_plane_pixels(shape)), 1);
    for (int64_t z = 0; z < shape.z;) {
        int64_t count = MIN(thickness, shape.z - z);
        SlStatus status = visit_box(run, (SlBox){t, {z, count}, {0, shape.y}}, visit, data);
        if (status == SL_OUT_OF_MEMORY && count > 1) {
            sl_run_forget_failure(run);
            thickness = count / 2;
            continue;
        }
        SL_TRY(status);
        z += count;
        SL_TRY(sl_run_progress(run, (double)(t * shape.z + z) / (double)(shape.t * shape.z)));
    }
    return SL_OK;
}

SlStatus sl_visit_all(SlRun *run, SlSlabVisitor visit, void *data)
{
    for (int64_t t = 0; t < run->node->input->info.shape.t; t++)
        SL_TRY(sl_visit_time_point(run, t, visit, data));
    return SL_OK;
}

SlStatus sl_visit_pieces(SlRun *run, const SlPieces *pieces, SlSlabVisitor visit, void *data)
{
    SlShape shape = run->node->input->info.shape;
    /* Slabs spare the steps before from reading their halo again for each slice. */
    if (sl_pieces_cover(pieces, shape))
        return sl_visit_all(run, visit, data);
    for (int64_t i = 0, count = sl_pieces_count(pieces); i < count; i++) {
        SL_TRY(visit_box(run, sl_piece_box(pieces, shape, i), visit, data));
        SL_TRY(sl_run_progress(run, (double)(i + 1) / (double)count));
    }
    return SL_OK;
}

SlStatus sl_visit_some(SlRun *run, int64_t count, SlSlabVisitor visit, void *data)
{
    SlPieces pieces = sl_whole_slices(run->node->input->info.shape, count);
    return sl_visit_pieces(run, &pieces, visit, data);
}

SlStatus sl_summarize(SlRun *run, const SlVoxels *voxels, SlSummary *summary)
{
    g_autofree SlSummary *of_slices = NULL;
    SL_TRY(SL_ALLOCATE(of_slices, voxels->extent.depth));
    SL_TRY(SL_KERNEL(run, summarize_slices, &(SlSummarize){*voxels, SL_ANY_CLASS, of_slices}));
    for (int64_t z = 0; z < voxels->extent.depth; z++)
        sl_summary_merge(summary, &of_slices[z]);
    return SL_OK;
}

SlStatus sl_select_channel(SlRun *run, const SlSelection *slab, SlBuffer *scratch, SlVoxels *gray)
{
    const SlImageInfo *info = &run->node->input->info;
    int64_t pixels = slab->box.y.count * info->shape.x;
    *gray = slab->voxels;
    if (run->node->channel != SL_MIXED_CHANNELS) {
        gray->values = (const float *)gray->values + run->node->channel * pixels;
        return SL_OK;
    }
    SL_TRY(sl_buffer_allocate(scratch, run->device, sl_extent_voxels(gray->extent), sizeof(float)));
    for (int64_t z = 0; z < gray->extent.depth; z++)
        SL_TRY(sl_mix_to_gray(run, info, (const float *)gray->values + z * gray->stride, pixels,
                              (float *)scratch->data + z * pixels));
    gray->values = scratch->data;
    gray->stride = pixels;
    return SL_OK;
}

SlStatus sl_add_channel_to_summary(SlRun *run, const SlSelection *slab, void *summary)
{
    SL_SCRATCH scratch = {0};
    SlVoxels gray;
    SL_TRY(sl_select_channel(run, slab, &scratch, &gray));
    return sl_summarize(run, &gray, summary);
}

SlStatus sl_run_fail_as_empty(SlRun *run)
{
    const SlNode *mask = sl_node_input(run->node, "mask");
    if (mask && mask == run->node->input->valid)
        return sl_run_fail(run, _("no pixel holds data"));
    return sl_run_fail(run,
                       mask ? _("mask: no finite pixel lies inside it") : _("no pixel is finite"));
}

void sl_run_note_not_finite(SlRun *run, int64_t count)
{
    if (count > 0)
        sl_findings_add_note(run->findings, _("values that are not finite were left out: %lld"),
                             (long long)count);
}

void sl_run_read_as_whole(SlRun *run)
{
    SlShape shape = run->node->info.shape;
    if (shape.t * shape.z > 1 && !run->findings->diagnostics.reading)
        run->findings->diagnostics.reading =
            g_strdup_printf(_("over all %lld slices"), (long long)shape.t * shape.z);
}
