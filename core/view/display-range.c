#include "core/view/display-range.h"

#include "core/engine/evaluate.h"
#include "core/view/histogram.h"
#include "core/view/volume-scene.h"
#include "kernels/filter/kernels.h"
#include "kernels/point/kernels.h"

/* Lone pixels are left out once all the others take less than this share of the range. */
#define MIN_SHARE_OF_RANGE 0.25
#define MARGIN 0.25

/* The pixels of other slices that are looked at. A step's are computed anew whenever a slider
 * moves, and a reconstruction's cost far more. */
#define MAX_READ_PIXELS ((int64_t)1 << 25)
#define MAX_COMPUTED_PIXELS ((int64_t)1 << 21)
#define MAX_RECONSTRUCTED_PIXELS ((int64_t)1 << 17)
#define MAX_SLICES 64

/* A 3 x 3 median has no hot or dead pixels. */
static SlStatus find_range_of_patches(const SlScene *scene, SlRange *range)
{
    SlDevice *device = scene->block.device;
    int width = (int)scene->info.shape.x, height = (int)scene->info.shape.y;
    int64_t count = (int64_t)sl_scene_plane_count(scene) * width * height;
    SL_SCRATCH medians = {0};
    SL_TRY(sl_buffer_allocate(&medians, device, count, sizeof(float)));
    SlMedian job = {sl_scene_planes(scene), medians.data,           sl_scene_plane_count(scene),
                    {width, width, 3, 1},   {height, height, 3, 1}, {1, 1, 1, 0},
                    SL_BORDER_MIRROR};
    SL_TRY(sl_kernel_median(device, &job));
    return sl_kernel_find_range(device, &(SlFindRange){medians.data, count, 1, count, range});
}

SlStatus sl_find_slice_range(const SlScene *scene, double *low, double *high)
{
    if (scene->view.style.trims)
        return sl_histogram_trim(scene, low, high);
    *low = scene->extremes.min;
    *high = scene->extremes.max;
    double span = scene->patches.max - (double)scene->patches.min;
    if (span > 0 && span < MIN_SHARE_OF_RANGE * (*high - *low)) {
        *low = fmax(*low, scene->patches.min - MARGIN * span);
        *high = fmin(*high, scene->patches.max + MARGIN * span);
    }
    return SL_OK;
}

SlStatus sl_scene_find_extremes(SlScene *scene)
{
    if (scene->has_extremes || sl_kind_holds_labels(scene->info.kind))
        return SL_OK;
    if (sl_scene_is_volume(scene)) {
        sl_volume_get_extremes(scene);
        return SL_OK;
    }
    int64_t count = sl_scene_plane_count(scene) * scene->info.shape.y * scene->info.shape.x;
    SL_TRY(sl_kernel_find_range(scene->block.device, &(SlFindRange){sl_scene_planes(scene), count,
                                                                    1, count, &scene->extremes}));
    scene->is_empty = scene->extremes.min > scene->extremes.max;
    if (scene->is_empty)
        scene->extremes.min = scene->extremes.max = 0;
    scene->patches = scene->extremes;
    /* The lone peaks of a spectrum or of votes are what it shows. */
    bool has_peaks = scene->info.is_spectrum ||
                     (scene->node && scene->node->op && scene->node->op->draws_on_input);
    if (!(scene->info.black < scene->info.white) && !has_peaks && !scene->subtracted)
        SL_TRY(find_range_of_patches(scene, &scene->patches));
    scene->has_extremes = true;
    return SL_OK;
}

static int64_t count_surveyed(const SlNode *node)
{
    SlShape shape = node->info.shape;
    int64_t pixels = !node->op            ? MAX_READ_PIXELS
                     : sl_find_scan(node) ? MAX_RECONSTRUCTED_PIXELS
                                          : MAX_COMPUTED_PIXELS;
    return MIN(CLAMP(pixels / (shape.c * shape.y * shape.x), 1, MAX_SLICES), shape.t * shape.z);
}

/* The first is the middle slice of the first time point, which is shown first. The others spread
 * over the slices by the golden ratio, while time runs evenly to its end. */
static SlBox surveyed_box(SlShape shape, int64_t index, int64_t count)
{
    if (count == shape.t * shape.z)
        return sl_box_slice(shape, index / shape.z, index % shape.z);
    int64_t z = (int64_t)(fmod(0.5 + 0.6180339887498949 * (double)index, 1) * (double)shape.z);
    return sl_box_slice(shape, index * (shape.t - 1) / MAX(count - 1, 1), z);
}

static SlStatus add_slice(const SlScene *scene, SlBox box, SlChannelRange *range)
{
    g_auto(SlScene) slice = {.node = scene->node, .info = scene->node->info, .view = scene->view};
    if (scene->view.content.plane == SL_PLANE_XY && sl_box_equal(box, scene->box)) {
        slice = *scene;
        slice.block.entry = slice.valid.entry = NULL;
    } else {
        SL_TRY(sl_evaluate(scene->evaluation, scene->node, box, &slice.block));
    }
    double low, high;
    SL_TRY(sl_scene_find_extremes(&slice));
    SL_TRY(sl_find_slice_range(&slice, &low, &high));
    if (!slice.is_empty)
        *range = (SlChannelRange){true, range->is_set ? fmin(range->low, low) : low,
                                  range->is_set ? fmax(range->high, high) : high};
    return SL_OK;
}

/* A slice that fails says so when it is in view. */
static SlStatus survey_slices(const SlScene *scene, SlChannelRange *range)
{
    SlEvaluation *evaluation = scene->evaluation;
    int64_t count = count_surveyed(scene->node);
    SlStatus status = SL_OK;
    evaluation->open_fits++; /* no unfinished iterations of other slices are shown */
    for (int64_t i = 0; i < count && status != SL_CANCELLED && status != SL_DEVICE_LOST; i++) {
        g_clear_error(&evaluation->error);
        status = add_slice(scene, surveyed_box(scene->node->info.shape, i, count), range);
    }
    evaluation->open_fits--;
    if (status == SL_CANCELLED || status == SL_DEVICE_LOST)
        return status;
    g_clear_error(&evaluation->error);
    return SL_OK;
}

static SlStatus find_stack_range(const SlScene *scene, SlChannelRange *range)
{
    SlCache *cache = &scene->evaluation->engine->cache;
    const int64_t settings[] = {scene->view.content.channel, scene->view.style.trims};
    SlKey key =
        sl_key_mix(sl_key_mix_text(scene->node->key, "display range"), settings, sizeof settings);
    g_autoptr(SlEntry) entry = sl_cache_find_fit(cache, key);
    if (!entry) {
        SL_TRY(survey_slices(scene, range));
        entry = sl_entry_new();
        entry->key = key;
        entry->lineage = sl_key_mix_text(scene->node->lineage, "display range");
        entry->fit = g_memdup2(range, sizeof *range);
        sl_cache_make_room_for_fit(cache,
                                   &(SlNode){.plan = scene->node->plan, .lineage = entry->lineage});
        sl_cache_add(cache, entry);
    }
    *range = *(const SlChannelRange *)entry->fit;
    return SL_OK;
}

/* A slice that reaches beyond those surveyed widens the range for itself, so nothing is hidden. */
SlStatus sl_find_display_range(const SlScene *scene, double *low, double *high)
{
    SL_TRY(sl_find_slice_range(scene, low, high));
    if (!scene->evaluation || scene->subtracted || scene->view.content.show == SL_SHOW_SINOGRAM ||
        sl_scene_is_volume(scene) || scene->node->info.shape.t * scene->node->info.shape.z == 1)
        return SL_OK;
    SlChannelRange all = {0};
    SL_TRY(find_stack_range(scene, &all));
    if (all.is_set) {
        *low = scene->is_empty ? all.low : fmin(*low, all.low);
        *high = scene->is_empty ? all.high : fmax(*high, all.high);
    }
    return SL_OK;
}
