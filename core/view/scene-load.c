/* A scene's pixels: a slice as it is, a cut across the slices, or a difference. */
#include "core/engine/block.h"
#include "core/engine/evaluate.h"
#include "core/engine/validity.h"
#include "core/view/volume-scene.h"
#include "kernels/point/kernels.h"

#define SLAB_SAMPLES ((int64_t)1 << 26)

static int64_t count_samples(const SlScene *scene)
{
    return scene->info.shape.c * scene->info.shape.y * scene->info.shape.x;
}

/* An entry outside the cache. */
static SlStatus allocate_block(SlBlock *block, const SlScene *scene, SlDevice *device)
{
    g_autoptr(SlEntry) entry = sl_entry_new();
    SL_TRY(sl_buffer_allocate(&entry->pixels, device, count_samples(scene), sizeof(float)));
    *block = (SlBlock){entry->pixels.data, device, sl_entry_ref(entry)};
    return SL_OK;
}

/* Each slice of the slab gives one row of the cut, in each channel. */
static SlStatus copy_slab(const SlScene *scene, const SlBlock *slab, SlSpan slices, SlBlock *cut)
{
    SlShape shape = scene->info.shape;
    int64_t width = scene->node->info.shape.x, plane = scene->box.y.count * width;
    SlDevice *copier = cut->device->is_cuda ? cut->device : slab->device;
    bool is_xz = scene->view.content.plane == SL_PLANE_XZ;
    for (int64_t z = 0; z < slices.count; z++) {
        for (int64_t c = 0; c < shape.c; c++) {
            float *row = (float *)cut->data + (c * shape.y + slices.start + z) * shape.x;
            const float *from = (const float *)slab->data + (z * shape.c + c) * plane;
            size_t bytes = (size_t)width * sizeof *row;
            SlCopy copy = is_xz ? (SlCopy){row, from, bytes, 1, bytes, bytes}
                                : (SlCopy){row,         from + scene->view.content.z,
                                           sizeof *row, (size_t)shape.x,
                                           sizeof *row, bytes};
            SL_TRY(copier->methods->copy(copier, &copy));
        }
    }
    return SL_OK;
}

static SlStatus load_cut(const SlScene *scene, const SlNode *node, SlBlock *cut)
{
    SlEvaluation *evaluation = scene->evaluation;
    SlShape shape = node->info.shape;
    int64_t thickness = MAX(SLAB_SAMPLES / (shape.c * shape.y * shape.x), 1);
    SL_TRY(allocate_block(cut, scene, evaluation->engine->device));
    for (int64_t z = 0; z < shape.z; z += thickness) {
        SlBox box = {scene->box.t, {z, MIN(thickness, shape.z - z)}, scene->box.y};
        /* Whole slices, where they are few, serve every further cut from the cache. */
        SlBox computed = thickness >= shape.z ? sl_box_whole(shape, box.t) : box;
        SL_BLOCK whole = {0};
        SL_BLOCK slab = {0};
        SL_TRY(sl_evaluate(evaluation, node, computed, &whole));
        SL_TRY(sl_block_cut(&slab, whole.entry, shape, box, whole.device));
        SL_TRY(copy_slab(scene, &slab, box.z, cut));
        /* What was found in one of several slabs would pass for that of the volume. */
        if (thickness >= shape.z)
            SL_TRY(sl_provenance_add_input(cut->entry->provenance, whole.entry->provenance));
        else if (evaluation->monitor.progress)
            evaluation->monitor.progress(evaluation->monitor.data, node->step,
                                         (double)z / (double)shape.z);
    }
    return SL_OK;
}

SlStatus sl_scene_cut_volume(SlScene *scene, const float *volume, SlDevice *device)
{
    SlScene whole = *scene;
    whole.box = sl_box_whole(scene->node->info.shape, scene->box.t);
    SlBlock slab = {volume + scene->box.y.start * scene->node->info.shape.x, device, NULL};
    SL_TRY(allocate_block(&scene->block, scene, device));
    return copy_slab(&whole, &slab, whole.box.z, &scene->block);
}

static SlStatus load_node(const SlScene *scene, const SlNode *node, SlBlock *block)
{
    if (scene->view.content.plane == SL_PLANE_XY)
        SL_TRY(sl_evaluate(scene->evaluation, node, scene->box, block));
    else
        SL_TRY(load_cut(scene, node, block));
    if (scene->subtracted && sl_kind_holds_labels(node->info.kind))
        SL_TRY(sl_block_convert_labels(block, count_samples(scene)));
    return SL_OK;
}

static SlStatus load_difference(SlScene *scene)
{
    SL_BLOCK first = {0};
    SL_BLOCK second = {0};
    SL_TRY(load_node(scene, scene->node, &first));
    SL_TRY(load_node(scene, scene->subtracted, &second));
    SlDevice *device = scene->evaluation->engine->device;
    int64_t count = count_samples(scene);
    size_t bytes = (size_t)count * sizeof(float);
    SL_SCRATCH both = {0};
    SL_TRY(sl_buffer_allocate(&both, device, 2 * count, sizeof(float)));
    SL_TRY(sl_device_copy(device, both.data, first.data, bytes));
    SL_TRY(sl_device_copy(device, (float *)both.data + count, second.data, bytes));
    SL_TRY(allocate_block(&scene->block, scene, device));
    SL_TRY(sl_provenance_add_input(scene->block.entry->provenance, second.entry->provenance));
    SL_TRY(sl_provenance_add_input(scene->block.entry->provenance, first.entry->provenance));
    return sl_kernel_mix_planes(device, &(SlMixPlanes){both.data, (float *)scene->block.data, count,
                                                       2, (const float[]){1, -1}});
}

SlStatus sl_scene_load(SlScene *scene, SlEvaluation *evaluation)
{
    if (sl_scene_is_volume(scene))
        return sl_volume_load(scene, evaluation, NULL);
    scene->evaluation = evaluation;
    SlStatus status =
        scene->subtracted ? load_difference(scene) : load_node(scene, scene->node, &scene->block);
    return sl_evaluation_explain(evaluation, scene->node, status);
}

SlStatus sl_scene_load_valid(SlScene *scene)
{
    const SlNode *valid = scene->node->valid;
    if (!valid || scene->view.content.show == SL_SHOW_SINOGRAM || sl_scene_is_volume(scene))
        return SL_OK;
    if (scene->view.content.plane != SL_PLANE_XY) {
        SlScene cut = *scene;
        cut.info.shape.c = 1;
        valid = sl_valid_for_each_slice(scene->node);
        SL_TRY(load_cut(&cut, valid, &scene->valid));
    } else {
        SlBox box = sl_input_aligned(NULL, valid->info.shape, (SlRegion){.input = scene->box});
        SL_TRY(sl_evaluate(scene->evaluation, valid, box, &scene->valid));
    }
    if (scene->valid.device != scene->block.device) /* one of them lacked room on the GPU */
        sl_block_release(&scene->valid);
    return SL_OK;
}
