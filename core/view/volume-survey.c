/* What is found once for a volume, and kept in the cache beside it. The entry's pixels hold the
 * bricks of each channel in view, those of pairs, and then the sample. */
#include "core/engine/evaluate.h"
#include "core/view/volume-scene.h"
#include "kernels/point/kernels.h"
#include "kernels/render/kernels.h"

#define SAMPLE_SIDE 64

typedef struct {
    SlRange extremes[SL_COMPOSITE_CHANNELS], patches[SL_COMPOSITE_CHANNELS];
} Ranges;

SlSpan sl_volume_channels(const SlScene *scene)
{
    if (scene->view.content.is_composite)
        return (SlSpan){0, MIN(scene->info.shape.c, SL_COMPOSITE_CHANNELS)};
    int planes = sl_scene_plane_count(scene);
    return (SlSpan){planes > 1 ? 0 : scene->view.content.channel, planes};
}

SlVoxelGrid sl_volume_grid(const SlScene *scene, int64_t channel)
{
    SlShape shape = scene->volume.shape;
    return (SlVoxelGrid){(const float *)scene->block.data + channel * shape.y * shape.x,
                         (int)shape.x,
                         (int)shape.y,
                         (int)scene->volume.filled,
                         shape.c * shape.y * shape.x,
                         sl_kind_holds_labels(scene->info.kind)};
}

static int64_t count_bricks(const SlScene *scene)
{
    SlVoxelGrid grid = sl_volume_grid(scene, 0);
    return sl_brick_count(&grid);
}

const SlBrick *sl_volume_bricks(const SlScene *scene, int64_t channel)
{
    return (const SlBrick *)scene->volume.survey.data +
           (channel - sl_volume_channels(scene).start) * count_bricks(scene);
}

static SlShrinkVolume describe_sampling(const SlScene *scene, SlExtent *extent)
{
    SlShape shape = scene->volume.shape;
    SlShrinkVolume job = {scene->block.data,
                          NULL,
                          (int)shape.x,
                          (int)shape.y,
                          (int)scene->volume.filled,
                          (int)shape.c,
                          (int)sl_divide_up(shape.x, SAMPLE_SIDE),
                          (int)sl_divide_up(shape.y, SAMPLE_SIDE),
                          (int)sl_divide_up(scene->volume.filled, SAMPLE_SIDE),
                          .picks = true};
    *extent = (SlExtent){(int)sl_divide_up(job.width, job.factor_x),
                         (int)sl_divide_up(job.height, job.factor_y),
                         sl_divide_up(job.depth, job.factor_z)};
    return job;
}

/* In words of four bytes. */
static int64_t start_of_sample(const SlScene *scene)
{
    return (sl_volume_channels(scene).count + 1) * count_bricks(scene) * 2;
}

SlVoxels sl_volume_sample(const SlScene *scene, int plane)
{
    SlVoxels voxels = {0};
    describe_sampling(scene, &voxels.extent);
    int64_t channel = sl_scene_plane_count(scene) > 1 ? plane : scene->view.content.channel;
    voxels.stride = scene->info.shape.c * sl_extent_pixels(voxels.extent);
    voxels.values = (const float *)scene->volume.survey.data + start_of_sample(scene) +
                    channel * sl_extent_pixels(voxels.extent);
    return voxels;
}

static SlRange join_ranges(SlRange a, SlRange b)
{
    return (SlRange){fminf(a.min, b.min), fmaxf(a.max, b.max), 0};
}

void sl_volume_get_extremes(SlScene *scene)
{
    const Ranges *ranges = scene->volume.survey.entry->fit;
    int64_t first = scene->view.content.is_composite ? scene->view.content.channel : 0;
    scene->extremes = scene->patches = (SlRange){INFINITY, -INFINITY, 0};
    for (int plane = 0; plane < sl_scene_plane_count(scene); plane++) {
        scene->extremes = join_ranges(scene->extremes, ranges->extremes[first + plane]);
        scene->patches = join_ranges(scene->patches, ranges->patches[first + plane]);
    }
    scene->is_empty = scene->extremes.min > scene->extremes.max;
    if (scene->is_empty)
        scene->extremes.min = scene->extremes.max = 0;
    if (scene->patches.min > scene->patches.max)
        scene->patches = scene->extremes;
    scene->has_extremes = true;
}

static SlStatus find_range(SlDevice *device, const SlBrick *bricks, int64_t count, SlRange *range)
{
    return sl_kernel_find_range(device,
                                &(SlFindRange){&bricks->low.value, 2 * count, 1, 2 * count, range});
}

static SlStatus survey_into(const SlScene *scene, SlEntry *entry)
{
    SlDevice *device = scene->block.device;
    SlSpan channels = sl_volume_channels(scene);
    SlExtent sample;
    SlShrinkVolume sampling = describe_sampling(scene, &sample);
    SL_TRY(sl_buffer_allocate(&entry->pixels, device,
                              start_of_sample(scene) + sampling.channels * sl_extent_voxels(sample),
                              sizeof(float)));
    Ranges *ranges = entry->fit = g_new0(Ranges, 1);
    int64_t count = count_bricks(scene);
    SlBrick *bricks = entry->pixels.data;
    for (int64_t i = 0; i < channels.count; i++) {
        SlFindBricks job = {sl_volume_grid(scene, channels.start + i), bricks + i * count,
                            bricks + channels.count * count};
        SL_TRY(sl_kernel_find_bricks(device, &job));
        if (job.grid.holds_labels)
            continue;
        SL_TRY(find_range(device, job.bricks, count, &ranges->extremes[i]));
        SL_TRY(find_range(device, job.pairs, count, &ranges->patches[i]));
    }
    sampling.result = (float *)entry->pixels.data + start_of_sample(scene);
    return sl_kernel_shrink_volume(device, &sampling);
}

SlStatus sl_volume_survey(SlScene *scene)
{
    SlCache *cache = &scene->evaluation->engine->cache;
    SlSpan channels = sl_volume_channels(scene);
    const int64_t numbers[] = {channels.start, channels.count, scene->volume.filled,
                               scene->block.device->is_cuda};
    SlKey key = sl_key_mix(scene->key, numbers, sizeof numbers);
    g_autoptr(SlEntry) entry = sl_cache_find_fit(cache, key);
    if (!entry) {
        entry = sl_entry_new();
        entry->key = key;
        entry->lineage = sl_key_mix_text(scene->node->lineage, "survey");
        entry->is_downsampled = true;
        entry->original = scene->node->key;
        SlNode stand_in = {
            .plan = scene->node->plan, .lineage = entry->lineage, .passes_image = true};
        sl_cache_make_room(cache, &stand_in, entry->box, scene->block.device);
        SL_TRY(survey_into(scene, entry));
        if (scene->volume.filled == scene->volume.shape.z)
            sl_cache_add(cache, entry);
    }
    scene->volume.survey = (SlBlock){entry->pixels.data, entry->pixels.device, sl_entry_ref(entry)};
    return SL_OK;
}
