#include "tests/kernels/volumes.h"

SlExtent pick_extent(Trial *trial, int most_voxels)
{
    int depth = trial->round % 2 ? pick(trial, 2, 12) : 1;
    int width = pick_length(trial, trial->round % 4 < 2 ? 600 : 70);
    return (SlExtent){width, pick_length(trial, sl_clamp(most_voxels / depth / width, 1, 400)),
                      depth};
}

Place place_of(SlExtent extent, int index)
{
    return (Place){index % extent.width, index / extent.width % extent.height,
                   index / sl_extent_pixels(extent)};
}

int index_near(SlExtent extent, int index, Place step)
{
    Place at = place_of(extent, index);
    int x = at.x + step.x, y = at.y + step.y, z = at.z + step.z;
    if (x < 0 || x >= extent.width || y < 0 || y >= extent.height || z < 0 || z >= extent.depth)
        return -1;
    return (z * extent.height + y) * extent.width + x;
}

double *pick_classes(Trial *trial, SlExtent extent, int classes)
{
    static const double shares[] = {0.25, 0.45, 0.6, 0.9, 0.999};
    int count = (int)sl_extent_voxels(extent), grain = pick(trial, 0, 1) ? 1 : pick(trial, 2, 40);
    double share = shares[pick(trial, 0, G_N_ELEMENTS(shares) - 1)];
    const float *draws = noise(trial, count, 0, 1);
    double *values = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        Place at = place_of(extent, i);
        Place corner = {-(at.x % grain), -(at.y % sl_min(grain, 7)), -(at.z % sl_min(grain, 2))};
        double draw = draws[index_near(extent, i, corner)];
        values[i] = draw < share ? 1 + floor(draw / share * classes) : 0;
    }
    return values;
}

double *pick_values(Trial *trial, SlExtent extent, double low, double high)
{
    int count = (int)sl_extent_voxels(extent);
    const float *draws = noise(trial, count, low, high);
    double *values = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++)
        values[i] = draws[i];
    return values;
}

Volume upload_volume(Trial *trial, SlExtent extent, double *values, bool holds_labels)
{
    int pixels = sl_extent_pixels(extent), count = (int)sl_extent_voxels(extent);
    Volume volume = {extent, count, .is_inside = ZEROS(trial, bool, count)};
    volume.values = values;
    SlVoxels *voxels = &volume.on_device;
    *voxels = (SlVoxels){extent, .stride = pixels + pick(trial, 0, 3), holds_labels};
    int64_t stored = voxels->stride * extent.depth;
    float *floats = ZEROS(trial, float, stored), *mask = noise(trial, count, -1, 1);
    uint32_t *labels = ZEROS(trial, uint32_t, stored);
    bool has_mask = pick(trial, 0, 2) == 0;
    voxels->mask_stride = pick(trial, 0, 1) ? pixels : 0;
    for (int i = 0; i < count; i++) {
        Place at = place_of(extent, i);
        floats[at.z * voxels->stride + i % pixels] = (float)values[i];
        labels[at.z * voxels->stride + i % pixels] = holds_labels ? (uint32_t)values[i] : 0;
        mask[i] = fabsf(mask[i]) < 0.05F ? 0 : mask[i];
        volume.is_inside[i] = !has_mask || mask[at.z * voxels->mask_stride + i % pixels] != 0;
    }
    voxels->values = holds_labels ? UPLOAD(trial, labels, stored) : UPLOAD(trial, floats, stored);
    voxels->mask = has_mask ? UPLOAD(trial, mask, count) : NULL;
    return volume;
}

void assert_same_labels(const Trial *trial, const uint32_t *actual, const uint32_t *expected,
                        int count)
{
    for (int i = 0; i < count; i++)
        if (actual[i] != expected[i])
            g_error("round %d: voxel %d is %u, not %u", trial->round, i, actual[i], expected[i]);
}
