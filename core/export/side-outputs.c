#include "core/export/side-outputs.h"

#include "core/engine/validity.h"
#include "kernels/point/kernels.h"

static bool prepare_packing(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info = (SlImageInfo){.shape = node->info.shape};
    node->info.shape.x = sl_valid_row_words(node->info.shape.x);
    return true;
}

static SlStatus run_packing(SlRun *run)
{
    SlBox box = run->region.output;
    return SL_KERNEL(run, pack_valid,
                     &(SlPackValid){run->input, run->output, box.z.count * box.y.count,
                                    (int)run->node->input->info.shape.x});
}

/* Its samples are words of bits, so a GPU sends a 32nd of the region. */
static const SlOp packing_op = {
    .id = "packed-valid-region",
    .prepare = prepare_packing,
    .region = sl_region_pointwise,
    .run = run_packing,
};

static const SlNode *pack(const SlNode *valid, GError **error)
{
    SlNode *node = sl_node_new_helper(valid, &packing_op, NULL, valid);
    return sl_node_prepare_helper(node, error) ? node : NULL;
}

static const SlNode *where_finite(const SlNode *result)
{
    return sl_valid_where_finite(result->valid, result, SL_MIXED_CHANNELS);
}

static const SlNode *pack_valid(const SlNode *result, GError **error)
{
    return pack(result->valid, error);
}

static const SlNode *pack_finite(const SlNode *result, GError **error)
{
    return pack(where_finite(result), error);
}

/* Floats keep their NaN. Spread over an integer type it becomes 0, and only the region tells. */
static bool loses_nan(const SlExport *job)
{
    return job->view.style.has_range &&
           (job->dtype == SL_DTYPE_UINT8 || job->dtype == SL_DTYPE_UINT16);
}

static const SlNode *find_valid(const SlExportRun *run)
{
    return loses_nan(run->job) ? where_finite(run->node) : run->node->valid;
}

/* True if no step since the file or the reconstruction has done more than move pixels. */
static bool is_own_raw(const SlNode *node)
{
    while (node->op && (node->passes_image || (node->op->follow && node->space == node)))
        node = node->input;
    return (!node->op || node->space == node) && !node->stored_raw;
}

/* They double the file, and --dtype asks for a small one. */
static bool keeps_raw(const SlExportRun *run)
{
    if (run->type != &sl_hdf5_format || loses_nan(run->job))
        return false;
    return sl_kind_is_segmentation(run->node->info.kind) ||
           (run->job->dtype == SL_DTYPE_AUTO && !is_own_raw(run->node));
}

static const SlNode *find_raw(const SlExportRun *run)
{
    const SlNode *node = run->node;
    if (!keeps_raw(run))
        return NULL;
    const SlNode *raw = sl_raw_intensities(node, NULL);
    SlShape shape = node->info.shape;
    shape.c = raw ? raw->info.shape.c : 0;
    return raw && !sl_kind_is_segmentation(raw->info.kind) && sl_shape_equal(shape, raw->info.shape)
               ? raw
               : NULL;
}

void sl_side_outputs_declare(const SlExportRun *run, SlEncoding *encoding)
{
    encoding->has_valid_region = find_valid(run) != NULL;
    const SlNode *raw = find_raw(run);
    if (!raw)
        return;
    SlImageInfo *info = sl_node_allocate((SlNode *)raw, 1, sizeof *info);
    *info = raw->info;
    info->shape.z = run->slices.count;
    if (info->kind == SL_KIND_PROJECTIONS && info->angles)
        info->angles += run->slices.start;
    if (info->beam.shifts)
        info->beam.shifts += run->slices.start;
    encoding->raw = info;
    encoding->raw_channel = run->node->raw_channel;
}

static bool take_valid(void *data, SlBox box, const void *words, GError **error)
{
    const SlSideOutputs *sides = data;
    SlShape own = sides->valid_shape;
    SlSpan all = sides->run->slices;
    SlSpan times = own.t > 1 ? (SlSpan){box.t, 1} : (SlSpan){0, sides->run->node->info.shape.t};
    for (int64_t i = 0; i < box.z.count; i++) {
        SlSpan slices =
            own.z > 1 ? (SlSpan){box.z.start + i - all.start, 1} : (SlSpan){0, all.count};
        int64_t first = sides->first_slice + times.start * all.count + slices.start;
        if (!sl_valid_region_set(sides->valid, (SlSpan){first, slices.count},
                                 (const uint32_t *)words + i * own.y * sl_valid_row_words(own.x),
                                 error))
            return false;
        for (int64_t t = 1; t < times.count; t++)
            for (int64_t z = 0; z < slices.count; z++)
                sl_valid_region_copy(sides->valid, first + t * all.count + z, sides->valid, first);
    }
    return true;
}

static bool take_raw(void *data, SlBox box, const void *samples, GError **error)
{
    const SlSideOutputs *sides = data;
    box.z.start -= sides->run->slices.start;
    return sl_writer_put_raw(sides->raw_writer, box, samples, error);
}

void sl_side_outputs_init(SlSideOutputs *sides, const SlExportRun *run, SlValidRegion *valid,
                          int64_t first_slice, SlWriter *raw_writer)
{
    *sides = (SlSideOutputs){
        .run = run, .valid = valid, .first_slice = first_slice, .raw_writer = raw_writer};
    SlSideOutput *next = sides->list;
    const SlNode *region = valid ? find_valid(run) : NULL;
    if (region) {
        sides->valid_shape = region->info.shape;
        *next++ = (SlSideOutput){
            loses_nan(run->job) ? pack_finite : pack_valid, {take_valid, sides}, true};
    }
    if (raw_writer && sl_writer_takes_raw(raw_writer))
        *next = (SlSideOutput){sl_raw_intensities, {take_raw, sides}, false};
}
