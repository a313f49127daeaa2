#include "kernels/filter/kernels.h"
#include "kernels/segment/kernels.h"
#include "tests/kernels/volumes.h"

#define MAX_CHORDS 40

static double erode_at(const SlErode *job, const Volume *volume, int index)
{
    double sign = job->is_dilation ? -1 : 1, least = INFINITY;
    if (!volume->is_inside[index] || isnan(volume->values[index]))
        return volume->values[index];
    for (int i = 0; i < job->chord_count; i++) {
        SlChord chord = job->chords[i];
        for (int dx = -chord.reach; dx <= chord.reach; dx++) {
            int other = index_near(volume->extent, index, (Place){dx, chord.dy, chord.dz});
            if (other >= 0 && volume->is_inside[other])
                least = fmin(least, sign * volume->values[other]);
        }
    }
    return sign * least;
}

/* The footprint is lopsided, so that a mirrored axis shows. */
static void test_erode(Trial *trial)
{
    SlExtent extent = pick_extent(trial, 20000);
    double *values = pick_values(trial, extent, -100, 100);
    values[pick(trial, 0, (int)sl_extent_voxels(extent) - 1)] = NAN;
    Volume volume = upload_volume(trial, extent, values, false);
    SlChord chords[MAX_CHORDS] = {{0}};
    SlErode job = {volume.on_device, chords, .chord_count = pick(trial, 1, MAX_CHORDS)};
    job.is_dilation = pick(trial, 0, 1);
    int widest = trial->round % 3 ? 4 : 40, pixels = sl_extent_pixels(extent);
    for (int i = 1; i < job.chord_count; i++)
        chords[i] = (SlChord){pick(trial, -2, 2), pick(trial, -9, 9), pick(trial, 0, widest)};
    job.first_slice = pick(trial, 0, (int)extent.depth - 1);
    job.slices = pick(trial, 1, (int)(extent.depth - job.first_slice));
    job.result_stride = pixels;
    int count = (int)job.slices * pixels;
    float *minuend = pick(trial, 0, 1) ? noise(trial, count, 0, 1) : NULL;
    job.minuend = minuend ? UPLOAD(trial, minuend, count) : NULL;
    job.result = OUTPUT(trial, count);
    RUN(trial, erode, &job);

    double *expected = ZEROS(trial, double, count);
    for (int i = 0; i < count; i++) {
        float value = (float)erode_at(&job, &volume, (int)job.first_slice * pixels + i);
        expected[i] = minuend ? minuend[i] - value : value;
    }
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

/* Against every voxel of the footprint. */
static void test_erode_mask(Trial *trial)
{
    SlExtent extent = pick_extent(trial, 3000);
    int voxels = (int)sl_extent_voxels(extent), pixels = sl_extent_pixels(extent);
    bool has_others, is_dilation = pick(trial, 0, 1), plants_other = trial->round % 8 == 7;
    double *values = ZEROS(trial, double, voxels);
    for (int i = 0, rarity = pick(trial, 1, 400); i < voxels; i++)
        values[i] = (pick(trial, 0, rarity) == 0) == is_dilation ? 255 : 0;
    values[pick(trial, 0, voxels - 1)] = plants_other ? 7 : NAN;
    Volume volume = upload_volume(trial, extent, values, false);
    SlErodeMask job = {{volume.on_device, .is_dilation = is_dilation, .result_stride = pixels},
                       {1, 1, 1},
                       .is_flat = pick(trial, 0, 3) == 0,
                       .is_box = pick(trial, 0, 2) == 0,
                       .radius = pick_real(trial, 0, trial->round % 5 ? 8 : 100),
                       .high = 255,
                       .has_other_values = &has_others};
    for (int axis = 1; axis < 3 && trial->round % 3 == 0; axis++)
        job.spacing[axis] = pick_real(trial, 0.5, 3);
    job.erosion.first_slice = pick(trial, 0, (int)extent.depth - 1);
    job.erosion.slices = pick(trial, 1, (int)(extent.depth - job.erosion.first_slice));
    int count = (int)job.erosion.slices * pixels, first = (int)job.erosion.first_slice * pixels;
    job.erosion.result = OUTPUT(trial, count);
    RUN(trial, erode_mask, &job);
    g_assert_cmpint(has_others, ==, plants_other);
    if (has_others)
        return;

    double *expected = values + first, spreading = is_dilation ? 255 : 0;
    Place *seeds = ZEROS(trial, Place, voxels);
    int seed_count = 0;
    for (int i = 0; i < voxels; i++)
        if (volume.is_inside[i] && values[i] == spreading)
            seeds[seed_count++] = place_of(extent, i);
    for (int i = 0; i < count; i++) {
        Place at = place_of(extent, first + i);
        for (int k = 0; k < seed_count && volume.is_inside[first + i] && !isnan(expected[i]); k++) {
            double x = abs(at.x - seeds[k].x), y = abs(at.y - seeds[k].y) * job.spacing[1];
            double z = abs(at.z - seeds[k].z) * job.spacing[2];
            double way = job.is_box ? MAX(x, MAX(y, z)) : sqrt(x * x + y * y + z * z);
            if (way <= job.radius && (z == 0 || !job.is_flat))
                expected[i] = spreading;
        }
    }
    assert_close(trial, FETCH(trial, job.erosion.result, count), expected, count, 0);
}

static void test_distance(Trial *trial)
{
    SlExtent extent = pick_extent(trial, trial->round % 3 ? 4000 : 60000);
    if (trial->round % 9 == 6) /* rows of several pieces, or long lines across them */
        extent = trial->round % 2 ? (SlExtent){pick(trial, 1025, 5000), 3, 2}
                                  : (SlExtent){3, pick(trial, 65, 150), pick(trial, 65, 150)};
    double *values = pick_classes(trial, extent, 2);
    int voxels = (int)sl_extent_voxels(extent);
    if (trial->round % 3 == 0) { /* long distances, or none at all */
        values = pick_values(trial, extent, 1, 2);
        for (int i = pick(trial, 0, 9); i > 0; i--)
            values[pick(trial, 0, voxels - 1)] = i % 2 ? 0 : NAN;
    }
    Volume volume = upload_volume(trial, extent, values, false);
    if (trial->round % 3 == 0) {
        volume.on_device.mask = NULL;
        memset(volume.is_inside, true, voxels);
    }
    SlDistance job = {volume.on_device, {1, 1, 1}, pick(trial, 0, 3) == 0, OUTPUT(trial, voxels)};
    bool is_cubic = pick(trial, 0, 1);
    for (int axis = 0; axis < 3 && !is_cubic; axis++)
        job.spacing[axis] = pick_real(trial, 0.2, 3);
    RUN(trial, distance, &job);

    Place *background = ZEROS(trial, Place, voxels);
    int count = 0;
    for (int i = 0; i < voxels; i++)
        if (!volume.is_inside[i] || values[i] == 0 || isnan(values[i]))
            background[count++] = place_of(extent, i);
    const float *actual = FETCH(trial, job.result, voxels);
    for (int i = 0; i < voxels; i++) {
        Place at = place_of(extent, i);
        double least = INFINITY;
        for (int k = 0; k < count; k++) {
            double x = (at.x - background[k].x) * job.spacing[0];
            double y = (at.y - background[k].y) * job.spacing[1];
            double z = (at.z - background[k].z) * job.spacing[2];
            if (z == 0 || !job.is_flat)
                least = MIN(least, x * x + y * y + z * z);
        }
        double expected = (float)sqrt(least);
        assert_close(trial, &actual[i], &expected, 1,
                     is_cubic || isinf(least) ? 0 : FLT_EPSILON * expected);
    }
}

static const Place faces[] = {{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}};

/* On the host, with each basin named by its first voxel. */
typedef struct {
    SlFloodBasins job;
    int count;
    int *links;
    bool *has_peak;
} Flood;

static int basin_of(const Flood *flood, int index)
{
    while (flood->links[index] != index)
        index = flood->links[index] = flood->links[flood->links[index]];
    return index;
}

static void merge_basins(Flood *flood, int a, int b)
{
    a = basin_of(flood, a);
    b = basin_of(flood, b);
    g_assert_true(a == b || !flood->has_peak[a] || !flood->has_peak[b]);
    flood->links[MAX(a, b)] = MIN(a, b);
    flood->has_peak[MIN(a, b)] |= flood->has_peak[MAX(a, b)];
}

static int neighbor_in_object(const Flood *flood, int index, Place step)
{
    int other = index_near(flood->job.extent, index, step);
    return other >= 0 && flood->job.objects[other] == flood->job.objects[index] ? other : -1;
}

static bool is_peak(const Flood *flood, int index)
{
    const int *reach = flood->job.reach;
    const float *heights = flood->job.heights;
    for (int z = -reach[2]; z <= reach[2]; z++)
        for (int y = -reach[1]; y <= reach[1]; y++)
            for (int x = -reach[0]; x <= reach[0]; x++) {
                int other = neighbor_in_object(flood, index, (Place){x, y, z});
                if (other >= 0 && (heights[other] > heights[index] ||
                                   (heights[other] == heights[index] && other < index)))
                    return false;
            }
    return true;
}

static void climb(Flood *flood, int index)
{
    float steepest = 0;
    int next = index;
    for (int face = 0; face < 6; face++) {
        int other = neighbor_in_object(flood, index, faces[face]);
        float rise = other < 0 ? 0 : flood->job.heights[other] - flood->job.heights[index];
        float slope = rise * flood->job.slopes[face / 2];
        next = slope > steepest ? other : next;
        steepest = fmaxf(steepest, slope);
    }
    merge_basins(flood, index, next);
}

static bool spill_once(Trial *trial, Flood *flood, bool weighs_peaks)
{
    float *passes = ZEROS(trial, float, flood->count);
    int *targets = ZEROS(trial, int, flood->count);
    for (int i = 0; i < flood->count; i++) {
        int basin = basin_of(flood, i);
        for (int face = 0; face < 6 && flood->job.objects[i] && !flood->has_peak[basin]; face++) {
            int other = neighbor_in_object(flood, i, faces[face]);
            int behind = other < 0 ? basin : basin_of(flood, other);
            float pass = other < 0 ? 0 : fminf(flood->job.heights[i], flood->job.heights[other]);
            if (behind != basin &&
                (pass > passes[basin] || (pass == passes[basin] && behind < targets[basin]))) {
                passes[basin] = pass;
                targets[basin] = behind;
            }
        }
    }
    for (int i = 0; weighs_peaks && i < flood->count; i++) {
        int basin = basin_of(flood, i);
        if ((1 + flood->job.heights[i]) * (1 - flood->job.prominence) > 1 + passes[basin]) {
            flood->has_peak[basin] = true;
            passes[basin] = 0;
        }
    }
    bool has_spilled = false;
    for (int i = 0; i < flood->count; i++) {
        has_spilled |= passes[i] > 0;
        if (passes[i] > 0)
            merge_basins(flood, i, targets[i]);
    }
    return has_spilled;
}

/* Few different heights, so that ties decide nearly everything. */
static void test_flood(Trial *trial)
{
    SlExtent extent = pick_extent(trial, 20000);
    int count = (int)sl_extent_voxels(extent), levels = trial->round % 3 ? 4 : 1000;
    const double *classes = pick_classes(trial, extent, pick(trial, 1, 2));
    uint32_t *objects = ZEROS(trial, uint32_t, count), *expected = ZEROS(trial, uint32_t, count);
    float *heights = noise(trial, count, 1, 1 + levels);
    Flood flood = {{extent, objects, heights, .slopes = {1, 0.5F, 0.3F}},
                   count,
                   ZEROS(trial, int, count),
                   ZEROS(trial, bool, count)};
    for (int axis = 0; axis < 3; axis++)
        flood.job.reach[axis] = pick(trial, 1, axis < 2 ? 12 : 3);
    for (int i = 0; i < count; i++) {
        objects[i] = (uint32_t)classes[i];
        heights[i] = floorf(heights[i]);
        flood.links[i] = i;
    }
    for (int i = 0; i < count; i++)
        flood.has_peak[i] = objects[i] && is_peak(&flood, i);
    for (int i = 0; i < count; i++)
        if (objects[i])
            climb(&flood, i);
    while (spill_once(trial, &flood, false))
        continue;
    flood.job.prominence = trial->round % 2 ? (float)pick_real(trial, 0.01, 0.6) : 0;
    memset(flood.has_peak, 0, count * sizeof(bool));
    while (flood.job.prominence > 0 && spill_once(trial, &flood, true))
        continue;
    for (int i = 0; i < count; i++)
        expected[i] = objects[i] ? 1 + basin_of(&flood, i) : 0;

    SlFloodBasins job = flood.job;
    job.objects = UPLOAD(trial, objects, count);
    job.heights = UPLOAD(trial, heights, count);
    job.result = new_output(trial, count, sizeof(uint32_t));
    RUN(trial, flood_basins, &job);
    assert_same_labels(trial, FETCH(trial, job.result, count), expected, count);
}

/* Whole heights, whose means are exact. */
static void test_smooth(Trial *trial)
{
    SlSmoothHeights job = {.extent = pick_extent(trial, 20000)};
    int count = (int)sl_extent_voxels(job.extent);
    float *heights = noise(trial, count, 0, 9);
    double *expected = ZEROS(trial, double, count);
    for (int axis = 0; axis < 3; axis++)
        job.is_smoothed[axis] = trial->round >> axis & 1;
    for (int i = 0; i < count; i++)
        heights[i] = floorf(heights[i]);
    for (int i = 0; i < count; i++) {
        for (int k = 0; k < 27 && heights[i] > 0; k++) {
            int place = i, steps[] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
            double weight = 1;
            for (int axis = 0; axis < 3; axis++) {
                int other = index_near(job.extent, place, faces[2 * axis + (steps[axis] > 0)]);
                place = steps[axis] != 0 && job.is_smoothed[axis] && other >= 0 ? other : place;
                weight *= steps[axis] == 0 ? 0.5 : 0.25;
            }
            expected[i] += weight * heights[place];
        }
    }
    job.heights = UPLOAD(trial, heights, count);
    job.result = OUTPUT(trial, count);
    RUN(trial, smooth_heights, &job);
    assert_close(trial, FETCH(trial, job.result, count), expected, count, 0);
}

void add_shapes_tests(void)
{
    add_trials("/shapes/erode", 36, test_erode);
    add_trials("/shapes/erode-mask", 64, test_erode_mask);
    add_trials("/shapes/distance", 48, test_distance);
    add_trials("/shapes/flood", 36, test_flood);
    add_trials("/shapes/smooth", 16, test_smooth);
}
