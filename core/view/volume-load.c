/* The voxels of a volume scene. What is read or reconstructed arrives slab by slab, and so does the
 * smaller copy of a volume that does not fit. The cache keeps an unfinished one, so that work goes
 * on where it was stopped. */
#include "core/engine/block.h"
#include "core/engine/regions.h"
#include "core/engine/validity.h"
#include "core/stream/slabs.h"
#include "core/view/camera.h"
#include "core/view/volume-scene.h"
#include "kernels/render/kernels.h"

/* A volume may take this share of the memory, beside its texture and the steps before it. */
#define BUDGET_DIVISOR 6
#define SHOW_EVERY_US 100000
/* At most this share of the time goes into showing. */
#define SHOWING_DIVISOR 4
/* Slabs thicken while they take less than this, or are more than so many. */
#define QUICK_SLAB_US 100000
#define USUAL_SLABS 32

static SlShape reduced_shape(SlShape shape, SlShrinkage by)
{
    return (SlShape){1, sl_divide_up(shape.z, by.z), shape.c, sl_divide_up(shape.y, by.y),
                     sl_divide_up(shape.x, by.x)};
}

static bool fits(SlShape shape, const SlDevice *device)
{
    return shape.z <= INT32_MAX && (size_t)sl_box_samples(sl_box_whole(shape, 0), shape) <=
                                       device->memory_budget / BUDGET_DIVISOR / sizeof(float);
}

/* The least that fits, from `least` on. Voxels grow towards cubes. */
static SlShrinkage choose_reduction(const SlImageInfo *info, const SlDevice *device, int least)
{
    SlVector voxel = sl_volume_space(info).voxel, counts = sl_volume_space(info).counts;
    double shortest = fmin(fmin(voxel.x, voxel.y), voxel.z);
    for (int64_t factor = least;; factor += 1 + factor / 16) {
        double side = (double)factor * shortest;
        SlShrinkage by = {(int)CLAMP(round(side / voxel.x), 1, counts.x),
                          (int)CLAMP(round(side / voxel.y), 1, counts.y),
                          (int)CLAMP(round(side / voxel.z), 1, fmin(counts.z, INT32_MAX))};
        if (factor > INT32_MAX || fits(reduced_shape(info->shape, by), device))
            return by;
    }
}

static bool is_reduced(SlShrinkage by)
{
    return by.x > 1 || by.y > 1 || by.z > 1;
}

static SlKey key_of_copy(const SlScene *scene, const char *purpose)
{
    SlShrinkage by = scene->volume.reduction;
    const int64_t numbers[] = {scene->box.t, by.x, by.y, by.z,
                               scene->evaluation->engine->device->is_cuda};
    return sl_key_mix(sl_key_mix_text(scene->node->key, purpose), numbers, sizeof numbers);
}

static void set_reduction(SlScene *scene, SlShrinkage by)
{
    scene->volume.reduction = by;
    scene->volume.shape = reduced_shape(scene->info.shape, by);
    scene->volume.filled = scene->volume.shape.z;
    scene->key = key_of_copy(scene, "volume");
}

static void take_entry(SlScene *scene, SlEntry *entry)
{
    sl_scene_clear(scene);
    scene->block = (SlBlock){entry->pixels.data, entry->pixels.device, sl_entry_ref(entry)};
}

/* In an unfinished copy, `iterations` counts the slices of the volume that have arrived. */
static SlStatus obtain_unfinished(const SlScene *scene, SlEntry **result)
{
    SlEngine *engine = scene->evaluation->engine;
    SlKey key = key_of_copy(scene, "unfinished volume");
    *result = sl_cache_find_fit(&engine->cache, key);
    if (*result)
        return SL_OK;
    g_autoptr(SlEntry) entry = sl_entry_new();
    SlShape shape = scene->volume.shape;
    SlNode stand_in = {.plan = scene->node->plan,
                       .info.shape = shape,
                       .lineage = sl_key_mix_text(scene->node->lineage, "volume")};
    entry->key = key;
    entry->lineage = stand_in.lineage;
    entry->box = sl_box_whole(shape, 0);
    entry->is_downsampled = true;
    entry->original = scene->node->key;
    sl_cache_make_room(&engine->cache, &stand_in, entry->box, engine->device);
    SL_TRY(sl_buffer_allocate(&entry->pixels, engine->device, sl_box_samples(entry->box, shape),
                              sizeof(float)));
    sl_cache_add(&engine->cache, entry);
    *result = g_steal_pointer(&entry);
    return SL_OK;
}

static SlStatus add_slab(const SlScene *scene, SlEntry *copy, SlSpan slices)
{
    SlShape shape = scene->info.shape, small = scene->volume.shape;
    SlShrinkage by = scene->volume.reduction;
    SlDevice *device = copy->pixels.device;
    SlBox box = {scene->box.t, slices, {0, shape.y}};
    SL_BLOCK made = {0};
    SL_BLOCK slab = {0};
    SL_TRY(sl_evaluate(scene->evaluation, scene->node, box, &made));
    if (device != scene->evaluation->engine->device) /* the GPU was given up meanwhile */
        return SL_DEVICE_LOST;
    SL_TRY(sl_block_cut(&slab, made.entry, shape, box, device));
    float *result = (float *)copy->pixels.data + slices.start / by.z * small.c * small.y * small.x;
    SlShrinkVolume job = {slab.data,
                          result,
                          (int)shape.x,
                          (int)shape.y,
                          (int)slices.count,
                          (int)shape.c,
                          by.x,
                          by.y,
                          by.z,
                          .picks = sl_kind_is_segmentation(scene->info.kind)};
    SL_TRY(is_reduced(by) ? sl_kernel_shrink_volume(device, &job)
                          : sl_device_copy(device, result, slab.data,
                                           (size_t)sl_box_samples(box, shape) * sizeof(float)));
    SL_TRY(sl_provenance_add_input(copy->provenance, made.entry->provenance));
    copy->iterations = sl_span_end(slices);
    return SL_OK;
}

/* What a slab leaves in the cache is dropped after the next. */
static SlStatus add_passing_slab(const SlScene *scene, SlEntry *copy, SlSpan slices)
{
    SlEvaluation *evaluation = scene->evaluation;
    SlMonitor monitor = evaluation->monitor;
    uint64_t start = evaluation->engine->cache.clock;
    evaluation->monitor.progress = NULL;
    evaluation->is_transient = true;
    SlStatus status = add_slab(scene, copy, slices);
    evaluation->is_transient = false;
    evaluation->monitor = monitor;
    sl_cache_drop_transient(&evaluation->engine->cache, start);
    return status;
}

static SlStatus show_progress(const SlScene *scene, SlEntry *copy, const SlVolumeWatcher *watcher,
                              int64_t *due_us)
{
    const SlMonitor *monitor = &scene->evaluation->monitor;
    if (monitor->progress)
        monitor->progress(monitor->data, scene->view.content.step,
                          (double)copy->iterations / (double)scene->info.shape.z);
    int64_t start = g_get_monotonic_time();
    if (!watcher || start < *due_us || copy->iterations == scene->info.shape.z)
        return SL_OK;
    g_auto(SlScene) partial = *scene;
    take_entry(&partial, copy);
    partial.volume.filled = copy->iterations / scene->volume.reduction.z;
    SL_TRY(sl_volume_survey(&partial));
    SL_TRY(watcher->show(&partial, watcher->data));
    int64_t end = g_get_monotonic_time();
    *due_us = end + MAX(SHOW_EVERY_US, (SHOWING_DIVISOR - 1) * (end - start));
    return SL_OK;
}

static SlStatus add_slabs(const SlScene *scene, SlEntry *copy, const SlVolumeWatcher *watcher)
{
    const SlNode *node = scene->node;
    int64_t depth = node->info.shape.z, unit = scene->volume.reduction.z;
    int64_t most = sl_slab_size(node, (SlSpan){0, depth}, copy->pixels.device).slices;
    int64_t thickness = 1, due_us = g_get_monotonic_time() + SHOW_EVERY_US;
    while (copy->iterations < depth) {
        int64_t start_us = g_get_monotonic_time();
        SlSpan slices = {copy->iterations,
                         MIN(MAX(thickness / unit, 1) * unit, depth - copy->iterations)};
        SlStatus status = add_passing_slab(scene, copy, slices);
        if (status == SL_OUT_OF_MEMORY && slices.count > unit) {
            g_clear_error(&scene->evaluation->error);
            most = thickness = slices.count / 2;
            continue;
        }
        SL_TRY(status);
        if (g_get_monotonic_time() - start_us < QUICK_SLAB_US ||
            thickness < MAX(depth / USUAL_SLABS, node->min_slab_slices))
            thickness = MIN(2 * thickness, most);
        SL_TRY(show_progress(scene, copy, watcher, &due_us));
    }
    return SL_OK;
}

/* Gives each step one record for the whole volume, since a slab's table would pass for that. Counts
 * from slabs that overlap are left out. */
static SlStatus sum_findings(const SlScene *scene, SlEntry *copy)
{
    const SlEvaluation *evaluation = scene->evaluation;
    int steps = sl_recipe_length(sl_plan_recipe(evaluation->plan));
    g_autoptr(SlAccumulator) accumulator = sl_accumulator_new(evaluation->plan, steps);
    g_autoptr(SlProvenance) all = sl_provenance_new();
    SL_TRY(sl_accumulator_add(accumulator, copy->provenance));
    for (int step = 0; step < steps; step++) {
        SlSpan seen;
        if (!sl_accumulator_has(accumulator, step) ||
            sl_accumulator_overlaps(accumulator, step, &seen))
            continue;
        const SlNode *node = sl_plan_node(evaluation->plan, step);
        g_autoptr(SlFindings) sum = sl_accumulator_sum(accumulator, step, evaluation->costs[step]);
        g_autoptr(SlProvenance) own = sl_provenance_new();
        sl_provenance_set_record(
            own,
            (SlRecord){node->key, sl_box_whole(node->info.shape, scene->box.t), NULL, sum, sum});
        SL_TRY(sl_provenance_add_input(all, own));
    }
    sl_provenance_unref(copy->provenance);
    copy->provenance = g_steal_pointer(&all);
    return SL_OK;
}

/* At its full size the copy becomes the node's own result, which later steps then read. */
static SlStatus fill(SlScene *scene, const SlVolumeWatcher *watcher)
{
    SlCache *cache = &scene->evaluation->engine->cache;
    g_autoptr(SlEntry) copy = NULL;
    SL_TRY(obtain_unfinished(scene, &copy));
    SlStatus status = add_slabs(scene, copy, watcher);
    sl_cache_drop_transient(cache, cache->clock);
    SL_TRY(status);
    if (sl_provenance_has_box_results(copy->provenance))
        SL_TRY(sum_findings(scene, copy));
    copy->iterations = 0;
    copy->key = scene->key;
    if (!is_reduced(scene->volume.reduction)) {
        copy->key = scene->node->key;
        copy->lineage = scene->node->lineage;
        copy->box = scene->box;
        copy->is_downsampled = false;
    }
    take_entry(scene, copy);
    return SL_OK;
}

static bool is_volume(const SlNode *node)
{
    return node->info.shape.z > 1 && node->info.kind != SL_KIND_PROJECTIONS;
}

/* The earliest volume that the scene's is computed from and reads whole: a file, or a
 * reconstruction. NULL if it or a later one is in the cache, or if slabs would gain nothing. */
static const SlNode *find_origin(const SlScene *scene)
{
    SlEngine *engine = scene->evaluation->engine;
    g_autoptr(GArray) reads = sl_trace_regions(scene->node, scene->box);
    const SlNode *origin = NULL, *scan = sl_find_scan(scene->node);
    for (const SlNode *node = scene->node; node && node != scan && is_volume(node);
         node = node->input) {
        SlBox whole = sl_box_whole(node->info.shape, scene->box.t);
        if (!sl_regions_contain(reads, node, whole) || !fits(node->info.shape, engine->device))
            break;
        g_autoptr(SlEntry) cached = sl_cache_find(&engine->cache, node->key, whole);
        if (cached)
            return NULL;
        origin = node;
    }
    if (!origin || !origin->op)
        return origin;
    SlShape shape = origin->info.shape;
    SlBox valid = origin->op->region(origin, sl_box_slice(shape, scene->box.t, 0)).valid;
    return valid.z.count < shape.z ? origin : NULL;
}

static SlStatus load_whole(SlScene *scene, const SlVolumeWatcher *watcher)
{
    SlEvaluation *evaluation = scene->evaluation;
    const SlNode *origin = find_origin(scene);
    g_auto(SlScene) first = {0};
    if (origin) {
        first = origin == scene->node ? *scene : sl_scene_choose_upstream(scene, origin);
        first.evaluation = evaluation;
        set_reduction(&first, scene->volume.reduction);
        SL_TRY(fill(&first, watcher));
    }
    return sl_evaluate(evaluation, scene->node, scene->box, &scene->block);
}

static bool find_copy(SlScene *scene, int least)
{
    SlEngine *engine = scene->evaluation->engine;
    set_reduction(scene, choose_reduction(&scene->info, engine->device, least));
    g_autoptr(SlEntry) entry = sl_cache_find_fit(&engine->cache, scene->key);
    if (entry)
        take_entry(scene, entry);
    return entry != NULL;
}

/* A volume may fit where the scratch of its steps does not. */
static SlStatus load_voxels(SlScene *scene, const SlVolumeWatcher *watcher)
{
    if (find_copy(scene, 2) || find_copy(scene, 1))
        return SL_OK;
    if (is_reduced(scene->volume.reduction))
        return fill(scene, watcher);
    scene->evaluation->keeps_to_device = true;
    SlStatus status = load_whole(scene, watcher);
    scene->evaluation->keeps_to_device = false;
    if (status != SL_OUT_OF_MEMORY)
        return status;
    g_clear_error(&scene->evaluation->error);
    return find_copy(scene, 2) ? SL_OK : fill(scene, watcher);
}

SlStatus sl_volume_load(SlScene *scene, SlEvaluation *evaluation, const SlVolumeWatcher *watcher)
{
    const SlNode *node = scene->node;
    scene->evaluation = evaluation;
    /* What a step filled in, or a file marks as missing, is not part of the sample. */
    if (!node->is_zero_outside && !sl_kind_is_segmentation(node->info.kind))
        scene->node = sl_blank_invalid(node);
    SlStatus status = load_voxels(scene, watcher);
    if (status == SL_OK)
        status = sl_volume_survey(scene);
    scene->node = node;
    return sl_evaluation_explain(evaluation, node, status);
}

SlStatus sl_volume_borrow(SlScene *scene, SlEvaluation *evaluation, SlBlock voxels)
{
    if (!fits(scene->info.shape, voxels.device))
        return SL_OK;
    int64_t now = g_get_monotonic_time();
    scene->evaluation = evaluation;
    scene->block = voxels;
    set_reduction(scene, (SlShrinkage){1, 1, 1});
    scene->key = sl_key_mix(scene->key, &now, sizeof now); /* no other state shares its survey */
    return sl_volume_survey(scene);
}
