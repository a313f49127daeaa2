#include "core/export/estimate.h"

#include "core/export/side-outputs.h"

#include <sys/statvfs.h>

static char *format_bytes(uint64_t bytes)
{
    return g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static const char *find_whole_step(const SlExportRun *run)
{
    for (int step = 0; step <= run->job->view.content.step; step++) {
        const SlNode *node = sl_plan_node(run->evaluation.plan, step);
        if (node->step == step && node->info.shape.z > 1 && !node->could_stream &&
            node->op->region(node, sl_box_slice(node->info.shape, 0, 0)).valid.z.count ==
                node->info.shape.z)
            return node->op->id;
    }
    return NULL;
}

SlEstimate sl_export_estimate(const SlExportRun *run)
{
    const SlExport *job = run->job;
    const SlDevice *device = run->evaluation.engine->device;
    SlShape shape = run->node->info.shape;
    SlSlabSize slab = sl_slab_size(run->node, run->slices, device);
    SlEstimate estimate = {.shape = shape,
                           .slices = run->slices,
                           .slab = slab.slices,
                           .memory = (uint64_t)fmin(slab.bytes, (double)device->memory_budget),
                           .budget = device->memory_budget,
                           .whole_step = find_whole_step(run)};
    size_t sample = sl_dtype_size(job->dtype == SL_DTYPE_AUTO ? SL_DTYPE_FLOAT32 : job->dtype);
    if (!job->image_path || sl_export_is_picture(run))
        return estimate;
    SlEncoding sides = {0};
    sl_side_outputs_declare(run, &sides);
    estimate.has_side_outputs = sides.has_valid_region || sides.raw;
    estimate.output_bytes =
        (uint64_t)(shape.t * run->slices.count * shape.y * shape.x) *
        (shape.c * sample + (sides.raw ? sides.raw->shape.c * sizeof(float) : 0));
    return estimate;
}

bool sl_export_check_memory(const SlExportRun *run, GError **error)
{
    const SlEngine *engine = run->evaluation.engine;
    size_t budget = engine->device->memory_budget;
    if (engine->options.backend == SL_BACKEND_AUTO)
        budget = MAX(budget, engine->cpu->memory_budget);
    SlSlabSize slab = sl_slab_size(run->node, run->slices, engine->device);
    if (sl_export_is_picture(run) || slab.min_bytes <= (double)budget)
        return true;
    g_autofree char *needed = format_bytes((uint64_t)slab.min_bytes),
                    *allowed = format_bytes(budget);
    return sl_fail(error, SL_ERROR_MEMORY,
                   _("%s: not enough memory: it needs at least %s, and at most %s may be used"),
                   slab.largest->op ? slab.largest->op->id : slab.largest->source->name, needed,
                   allowed);
}

bool sl_engine_estimate(SlEngine *engine, const SlExport *job, const SlMonitor *monitor,
                        SlEstimate *estimate, GError **error)
{
    g_auto(SlExportRun) run = {.job = job, .monitor = monitor};
    if (!sl_export_run_begin(&run, engine, error) || !sl_export_check_memory(&run, error))
        return false;
    *estimate = sl_export_estimate(&run);
    return true;
}

bool sl_check_disk(const char *path, uint64_t bytes, GError **error)
{
    if (bytes == 0)
        return true;
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *place = exists ? g_strdup(path) : g_path_get_dirname(path);
    struct statvfs disk;
    /* A pipe takes no room, and some network file systems give no figures. */
    if ((exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)) ||
        statvfs(place, &disk) != 0 || disk.f_blocks == 0 ||
        bytes <= (uint64_t)disk.f_bavail * disk.f_frsize)
        return true;
    g_autofree char *needed = format_bytes(bytes);
    g_autofree char *left = format_bytes((uint64_t)disk.f_bavail * disk.f_frsize);
    return sl_fail(error, SL_ERROR_IO, _("%s: not enough disk space: it takes %s, and %s are free"),
                   path, needed, left);
}

char *sl_estimate_describe(const SlEstimate *estimate)
{
    SlShape shape = estimate->shape;
    shape.z = estimate->slices.count;
    g_autofree char *lengths = sl_shape_describe(shape), *memory = format_bytes(estimate->memory);
    g_autofree char *output = format_bytes(estimate->output_bytes);
    return g_strdup_printf(estimate->output_bytes > 0
                               ? _("%s in slabs of %lld: about %s of memory, and %s to write")
                               : _("%s in slabs of %lld: about %s of memory"),
                           lengths, (long long)estimate->slab, memory, output);
}
