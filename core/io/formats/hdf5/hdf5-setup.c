#include "core/io/formats/hdf5/hdf5-setup.h"

#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/hdf5/hdf5-dataset.h"

#include <math.h>

/* Where to look, best first: NXtomo's places, then those of Data Exchange. */
static const char *const width_paths[] = {
    "sample/x_pixel_size", /* at the sample, where the detector's is that of its sensor */
    "x_pixel_size",
    "measurement/instrument/detection_system/objective/resolution",
    "measurement/instrument/detector/actual_pixel_size_x",
    NULL,
};
static const char *const height_paths[] = {
    "sample/y_pixel_size",
    "y_pixel_size",
    "measurement/instrument/detection_system/objective/resolution",
    "measurement/instrument/detector/actual_pixel_size_y",
    NULL,
};
static const char *const energy_paths[] = {
    "instrument/beam/incident_energy",
    "beam/incident_energy",
    "instrument/monochromator/energy",
    SL_HDF5_ENERGY,
    NULL,
};
static const char *const distance_paths[] = {
    "sample/propagation_distance",
    "distance",
    "detector_distance",
    SL_HDF5_DISTANCE,
    "measurement/instrument/sample_motor_stack/detector_distance",
    "measurement/instrument/sample_motor_stack/setup/detector_distance",
    "measurement/instrument/camera_motor_stack/setup/camera_distance",
    NULL,
};

static double unit_kev(const char *unit)
{
    if (g_ascii_strcasecmp(unit, "keV") == 0)
        return 1;
    return g_ascii_strcasecmp(unit, "eV") == 0 ? 1e-3 : 0;
}

static double unit_millimetres(const char *unit)
{
    return sl_unit_micrometres(unit) / 1e3;
}

const SlHdf5Entry *sl_hdf5_find_of_detector(const GPtrArray *index, const SlHdf5Entry *data,
                                            const char *relative)
{
    const SlHdf5Entry *found = sl_hdf5_index_find_beside(index, data, relative);
    g_autofree char *entry =
        found ? NULL : sl_match_group("^(/[^/]+)/data/data(_\\d+)?$", data->path);
    g_autofree char *path =
        entry ? g_strconcat(entry, "/instrument/detector/", relative, NULL) : NULL;
    return path ? sl_hdf5_index_find(index, path) : found;
}

/* The first value at the first of the paths that has one; 0 if none does. */
static double read_quantity(const SlHdf5File *file, const SlHdf5Entry *data,
                            const char *const *paths, double (*unit_size)(const char *))
{
    for (; *paths; paths++) {
        const SlHdf5Entry *entry = sl_hdf5_index_find_near(file->index, data, *paths);
        entry = entry ? entry : sl_hdf5_find_of_detector(file->index, data, *paths);
        g_autofree char *unit = NULL;
        g_autoptr(GArray) values =
            entry ? sl_hdf5_read_numbers(file->file, file->name, entry->path, &unit, NULL) : NULL;
        if (!values || !unit)
            continue;
        double value = fabs(g_array_index(values, double, 0)) * unit_size(unit);
        if (isfinite(value) && value > 0)
            return sl_round_digits(value, entry->dtype == SL_DTYPE_FLOAT32 ? 7 : 15);
    }
    return 0;
}

void sl_hdf5_read_setup(const SlHdf5File *file, const SlHdf5Entry *data, SlImageInfo *info)
{
    double width = read_quantity(file, data, width_paths, sl_unit_micrometres);
    double height = read_quantity(file, data, height_paths, sl_unit_micrometres);
    if (width > 0 && info->pixel_size.x == 0)
        info->pixel_size = (SlPixelSize){width, height > 0 ? height : width, 0};
    info->energy_kev = read_quantity(file, data, energy_paths, unit_kev);
    info->distance_mm = read_quantity(file, data, distance_paths, unit_millimetres);
}
