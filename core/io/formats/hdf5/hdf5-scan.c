#include "core/io/formats/hdf5/hdf5-scan.h"

#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"
#include "core/io/formats/hdf5/hdf5-detector.h"
#include "core/io/formats/hdf5/hdf5-dimensions.h"
#include "core/io/formats/hdf5/hdf5-setup.h"

#include <string.h>

/* Where the APS's scanning program notes its settings. */
#define ACQUISITION "/process/acquisition/"
#define MAX_PLANNED_ANGLES (1 << 20)

/* NXtomo's image keys. Frames with any other key are not part of the scan. */
enum {
    KEY_PROJECTION,
    KEY_FLAT,
    KEY_DARK,
};

static GArray *read_degrees(const SlHdf5File *file, const SlHdf5Entry *entry, SlSource *source,
                            GError **error)
{
    g_autofree char *unit = NULL;
    g_autoptr(GArray) angles =
        sl_hdf5_read_numbers(file->file, file->name, entry->path, &unit, error);
    if (!angles)
        return NULL;
    bool has_unit = unit && *unit;
    bool is_radians =
        has_unit ? g_ascii_strncasecmp(unit, "rad", 3) == 0 : sl_angles_look_like_radians(angles);
    if (has_unit && !is_radians && g_ascii_strncasecmp(unit, "deg", 3) != 0 &&
        !g_str_equal(unit, "\u00b0")) {
        sl_fail(error, SL_ERROR_DATA, _("%s: %s is in \"%s\", not in degrees or radians"),
                file->name, entry->path, unit);
        return NULL;
    }
    if (is_radians && !has_unit)
        sl_source_warn(source, _("%s: %s has no unit; its values were taken as radians"),
                       file->name, entry->path);
    if (is_radians)
        sl_angles_to_degrees(angles);
    return g_steal_pointer(&angles);
}

/* `frames` picks the angles of the projections out of those of `stored_count` frames, or is NULL.
 */
static bool attach_angles(const SlHdf5File *file, const SlHdf5Entry *entry, SlSource *source,
                          const GArray *frames, int64_t stored_count, GError **error)
{
    g_autoptr(GArray) angles = read_degrees(file, entry, source, error);
    if (!angles)
        return false;
    if (frames && angles->len == stored_count) {
        for (guint i = 0; i < frames->len; i++)
            g_array_index(angles, double, i) =
                g_array_index(angles, double, g_array_index(frames, int64_t, i));
        g_array_set_size(angles, frames->len);
    }
    sl_source_set_angles(source, angles, entry->path);
    return true;
}

static bool attach_frames(const SlHdf5File *file, const SlHdf5Entry *entry, SlSource *source,
                          SlSource **frames, GError **error)
{
    if (!entry || (entry->object && entry->axes.lengths[0] == 0))
        return true;
    *frames = sl_hdf5_source_new(file->file, file->name, entry->path, NULL, "ZYX", error);
    if (!*frames)
        return false;
    SlShape shape = (*frames)->info.shape;
    if (shape.y != source->info.shape.y || shape.x != source->info.shape.x) {
        sl_source_warn(source, _("%s: %s is left out: its frames differ in size from the data's"),
                       file->name, entry->path);
        g_clear_pointer(frames, sl_source_unref);
        return true;
    }
    for (guint i = 0; i < (*frames)->warnings->len; i++)
        sl_source_warn(source, "%s", (const char *)(*frames)->warnings->pdata[i]);
    return true;
}

/* Data Exchange tells when its flat fields were taken by the angle at which the sample stood. */
static void find_drift_by_angle(const SlHdf5File *file, const SlHdf5Entry *entry, SlSource *source)
{
    SlImageInfo *info = &source->info;
    if (!entry || !info->flats || !info->angles || info->kind != SL_KIND_PROJECTIONS)
        return;
    g_autoptr(GArray) angles =
        sl_hdf5_read_numbers(file->file, file->name, entry->path, NULL, NULL);
    if (!angles || angles->len != info->flats->info.shape.z)
        return;
    const double *values = (const double *)(void *)angles->data;
    guint early = 1, late = 1;
    while (early < angles->len && values[early] == values[0])
        early++;
    while (late < angles->len && values[angles->len - 1 - late] == values[angles->len - 1])
        late++;
    if (early + late == angles->len)
        info->flat_drift = (SlFlatDrift){early, 0, 1 / (double)MAX(info->shape.z - 1, 1)};
}

static double read_setting(const SlHdf5File *file, const char *path)
{
    return sl_hdf5_entry_value(file, sl_hdf5_index_find(file->index, path), NAN);
}

static void attach_planned_angles(const SlHdf5File *file, SlSource *source)
{
    double start = read_setting(file, ACQUISITION "rotation/rotation_start");
    double step = read_setting(file, ACQUISITION "rotation/rotation_step");
    double count = read_setting(file, ACQUISITION "rotation/num_angles");
    if (!isfinite(start + step) || !(count >= 1 && count <= MAX_PLANNED_ANGLES))
        return;
    g_autoptr(GArray) angles = g_array_new(FALSE, FALSE, sizeof(double));
    for (int i = 0; i < (int)count; i++)
        g_array_append_vals(angles, &(double){start + i * step}, 1);
    sl_source_set_angles(source, angles, ACQUISITION "rotation");
}

static bool is_blank(SlSource *frames, float *plane)
{
    SlShape shape = frames->info.shape;
    if (shape.z * shape.c > 1 ||
        !sl_source_read_values(frames, sl_box_slice(shape, 0, 0), plane, NULL))
        return false;
    for (int64_t i = 0; i < shape.y * shape.x; i++)
        if (plane[i] != 0 && !isnan(plane[i]))
            return false;
    return true;
}

/* Where no such frames were taken, the file has a single one of zeros, and their level as a number.
 */
static bool attach_level(const SlHdf5File *file, const char *path, const SlSource *source,
                         SlSource **frames, GError **error)
{
    double level = read_setting(file, path);
    SlShape shape = {1, 1, 1, source->info.shape.y, source->info.shape.x};
    if (!(level > 0) || source->info.kind != SL_KIND_PROJECTIONS || source->info.shape.c > 1)
        return true;
    g_autofree float *plane = sl_try_allocate(shape.y * shape.x, sizeof *plane, file->name, error);
    if (!plane || (*frames && !is_blank(*frames, plane)))
        return plane != NULL;
    for (int64_t i = 0; i < shape.y * shape.x; i++)
        plane[i] = (float)level;
    g_clear_pointer(frames, sl_source_unref);
    *frames = sl_source_new_from_memory(file->name, shape, g_steal_pointer(&plane));
    return true;
}

static SlSource *open_exchange(const SlHdf5File *file, const SlHdf5Entry *data, const char *letters,
                               GError **error)
{
    g_autoptr(SlSource) source =
        sl_hdf5_source_new(file->file, file->name, data->path, letters, "ZYX", error);
    if (!source)
        return NULL;
    SlImageInfo *info = &source->info;
    const SlHdf5Entry *theta = sl_hdf5_index_sibling(file->index, data, "theta");
    if (info->kind != SL_KIND_SINOGRAM)
        info->kind = data->axes.rank == 2 ? SL_KIND_SINOGRAM : SL_KIND_PROJECTIONS;
    if (theta && !attach_angles(file, theta, source, NULL, 0, error))
        return NULL;
    if (!attach_frames(file, sl_hdf5_index_sibling(file->index, data, "data_white"), source,
                       &info->flats, error) ||
        !attach_frames(file, sl_hdf5_index_sibling(file->index, data, "data_dark"), source,
                       &info->darks, error))
        return NULL;
    if (!theta || (theta->object && theta->axes.lengths[0] == 0))
        attach_planned_angles(file, source);
    if (!sl_hdf5_mask_pixels(file, data, source, error) ||
        !attach_level(file, ACQUISITION "dark_fields/dark_field_value", source, &info->darks,
                      error) ||
        !attach_level(file, ACQUISITION "flat_fields/flat_field_value", source, &info->flats,
                      error))
        return NULL;
    find_drift_by_angle(file, sl_hdf5_index_sibling(file->index, data, "theta_white"), source);
    sl_hdf5_read_setup(file, data, info);
    return g_steal_pointer(&source);
}

/* NXtomo keeps the angles in ENTRY/sample, and the data in ENTRY/instrument/detector. */
static const SlHdf5Entry *find_rotation_angle(const GPtrArray *index, const SlHdf5Entry *data)
{
    const SlHdf5Entry *found = sl_hdf5_index_find_beside(index, data, "rotation_angle");
    return found ? found : sl_hdf5_index_find_near(index, data, "sample/rotation_angle");
}

static bool has_angle_for_each_frame(const GPtrArray *index, const SlHdf5Entry *data)
{
    const SlHdf5Entry *angles = find_rotation_angle(index, data);
    int64_t frames = data->axes.lengths[0];
    return angles && angles->axes.lengths[0] == frames && frames <= SL_HDF5_MAX_NUMBERS;
}

/* Beamlines that do not follow NXtomo name the axis after their motor. */
static const SlHdf5Entry *find_motor_angle(const GPtrArray *index, const SlHdf5Entry *data)
{
    const SlHdf5Entry *found = NULL;
    for (guint i = 0; i < index->len; i++) {
        const SlHdf5Entry *entry = index->pdata[i];
        if (entry->axes.rank != 1 || entry->axes.lengths[0] != data->axes.lengths[0] ||
            !sl_matches("theta|angle|(^|_)rot", entry->name) ||
            sl_hdf5_index_find_beside(index, data, entry->name) == NULL)
            continue;
        if (found && found->object != entry->object)
            return NULL;
        found = found ? found : sl_hdf5_index_find_beside(index, data, entry->name);
    }
    return found;
}

static GArray *frames_with_key(const GArray *keys, int key)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t frame = 0; frame < keys->len; frame++)
        if (g_array_index(keys, double, frame) == key)
            g_array_append_val(frames, frame);
    return frames;
}

/* Leaves *source NULL if no frame has the key. */
static bool open_keyed(const SlHdf5File *file, const SlHdf5Entry *data, const GArray *keys, int key,
                       SlSource **source, GError **error)
{
    g_autoptr(GArray) frames = frames_with_key(keys, key);
    if (frames->len == 0)
        return true;
    *source = sl_hdf5_source_new(file->file, file->name, data->path, "ZYX", NULL, error);
    if (*source)
        sl_hdf5_source_keep_frames(*source, frames);
    return *source != NULL;
}

/* Frames count as evenly spaced in time. The flat fields of each half of the scan form a set. */
static SlFlatDrift find_drift(const GArray *keys, const GArray *projections)
{
    double first = (double)g_array_index(projections, int64_t, 0);
    double last = (double)g_array_index(projections, int64_t, projections->len - 1);
    double sums[2] = {0}, counts[2] = {0};
    for (guint frame = 0; frame < keys->len; frame++) {
        bool is_late = 2.0 * frame > first + last;
        sums[is_late] += g_array_index(keys, double, frame) == KEY_FLAT ? frame : 0;
        counts[is_late] += g_array_index(keys, double, frame) == KEY_FLAT;
    }
    if (counts[0] == 0 || counts[1] == 0)
        return (SlFlatDrift){0};
    double early = sums[0] / counts[0], between = sums[1] / counts[1] - early;
    return (SlFlatDrift){(int64_t)counts[0], (first - early) / between,
                         (last - first) / MAX(projections->len - 1, 1) / between};
}

/* Without image keys, every frame is a projection. */
static GArray *read_keys(const SlHdf5File *file, const SlHdf5Entry *data, const SlHdf5Entry *entry,
                         GError **error)
{
    int64_t frames = data->axes.lengths[0];
    if (!entry && !sl_check_memory(frames, SL_HDF5_BYTES_PER_NUMBER, file->name, error))
        return NULL;
    if (!entry)
        return g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), frames);
    g_autoptr(GArray) keys = sl_hdf5_read_numbers(file->file, file->name, entry->path, NULL, error);
    if (!keys || keys->len == frames)
        return g_steal_pointer(&keys);
    sl_fail(error, SL_ERROR_DATA, _("%s: %s has %u keys for %lld frames"), file->name, entry->path,
            keys->len, (long long)frames);
    return NULL;
}

static SlSource *open_nxtomo(const SlHdf5File *file, const SlHdf5Entry *data,
                             const SlHdf5Entry *key_entry, GError **error)
{
    g_autoptr(GArray) keys = read_keys(file, data, key_entry, error);
    if (!keys)
        return NULL;
    g_autoptr(SlSource) source = NULL;
    if (!open_keyed(file, data, keys, KEY_PROJECTION, &source, error))
        return NULL;
    if (!source) /* a file of flats or darks alone */
        return sl_hdf5_source_new(file->file, file->name, data->path, "ZYX", NULL, error);
    source->info.kind = SL_KIND_PROJECTIONS;
    if (!open_keyed(file, data, keys, KEY_FLAT, &source->info.flats, error) ||
        !open_keyed(file, data, keys, KEY_DARK, &source->info.darks, error))
        return NULL;

    const SlHdf5Entry *angles = find_rotation_angle(file->index, data);
    angles = angles ? angles : find_motor_angle(file->index, data);
    g_autoptr(GArray) frames = frames_with_key(keys, KEY_PROJECTION);
    source->info.flat_drift = find_drift(keys, frames);
    if (!angles)
        sl_source_warn(source, _("%s: no rotation angles were found"), file->name);
    else if (!attach_angles(file, angles, source, frames, keys->len, error))
        return NULL;
    sl_hdf5_read_setup(file, data, &source->info);
    sl_hdf5_undo_flips(file, data, source);
    return sl_hdf5_mask_pixels(file, data, source, error) ? g_steal_pointer(&source) : NULL;
}

/* tomocupy and tomopy-cli save their slices under the name of a scan's data, with its settings. */
static bool is_reconstruction(const SlHdf5File *file, const SlHdf5Entry *data)
{
    g_autofree char *axes = sl_hdf5_entry_text(file, data, SL_HDF5_AXES);
    g_autofree char *description = sl_hdf5_entry_text(file, data, "description");
    return !sl_hdf5_index_sibling(file->index, data, "data_white") &&
           (g_ascii_strcasecmp(axes, "z:y:x") == 0 || g_str_equal(description, "ReconData") ||
            (sl_matches("_rec\\.[^./]+$", file->name) && !strstr(axes, "theta") &&
             !sl_hdf5_index_sibling(file->index, data, "theta")));
}

/* A voxel is a pixel of the scan, times 2 to the power of the command's binning. */
static SlSource *open_reconstruction(const SlHdf5File *file, const SlHdf5Entry *data,
                                     const char *letters, GError **error)
{
    SlSource *source = sl_hdf5_open_described(file, data, letters, error);
    if (!source)
        return NULL;
    SlImageInfo scan = {0};
    sl_hdf5_read_setup(file, data, &scan);
    g_autofree char *command = sl_hdf5_entry_text(file, data, "command");
    g_autofree char *binning = sl_match_group("--binning[ =]+(\\d)\\b", command);
    double side =
        scan.pixel_size.x * (binning ? 1 << (*binning - '0') : !strstr(command, "--config"));
    if (source->info.pixel_size.x == 0)
        source->info.pixel_size = (SlPixelSize){side, side, side};
    source->info.kind = SL_KIND_VOLUME;
    return source;
}

static SlSource *open_other(const SlHdf5File *file, const SlHdf5Entry *data, const char *letters,
                            GError **error)
{
    g_autoptr(SlSource) source = sl_hdf5_open_described(file, data, letters, error);
    if (!source || !sl_hdf5_mask_pixels(file, data, source, error))
        return NULL;
    if (sl_hdf5_find_of_detector(file->index, data, "x_pixel_size"))
        sl_hdf5_read_setup(file, data, &source->info);
    return g_steal_pointer(&source);
}

static bool is_exchange(const GPtrArray *index, const SlHdf5Entry *data)
{
    return g_str_equal(data->name, "data") &&
           (sl_hdf5_index_sibling(index, data, "theta") ||
            sl_hdf5_index_sibling(index, data, "data_white") ||
            (g_str_equal(data->path, SL_HDF5_EXCHANGE "/data") && data->axes.rank >= 3));
}

SlSource *sl_hdf5_open_entry(const SlHdf5File *file, const SlHdf5Entry *data, const char *letters,
                             GError **error)
{
    bool is_stack = data->axes.rank == 3 && (!letters || g_ascii_strcasecmp(letters, "ZYX") == 0);
    if (is_stack) {
        /* ESRF marks alignment frames only in image_key_control; in image_key they are 0. */
        const SlHdf5Entry *keys = sl_hdf5_index_find_beside(file->index, data, "image_key_control");
        keys = keys ? keys : sl_hdf5_index_find_beside(file->index, data, "image_key");
        if (keys || has_angle_for_each_frame(file->index, data))
            return open_nxtomo(file, data, keys, error);
    }
    if (is_exchange(file->index, data))
        return (is_reconstruction(file, data) ? open_reconstruction
                                              : open_exchange)(file, data, letters, error);
    return open_other(file, data, letters, error);
}
