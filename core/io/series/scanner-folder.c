#include "core/io/series/scanner-folder.h"

#include "core/data/number.h"
#include "core/io/common/pattern.h"
#include "core/io/text/text.h"

#include <glib/gstdio.h>
#include <string.h>

/* Any program may leave a log in the folder. */
#define MAX_FILE_BYTES (1 << 20)
/* Degrees. A smaller tilt is the scanner's calibration. */
#define MIN_TILT 0.5

void sl_scanner_folder_clear(SlScannerFolder *scan)
{
    sl_scanner_settings_clear(&scan->settings);
    g_clear_pointer(&scan->path, g_free);
}

/* Only a file that is used counts among those read. */
static bool read_settings(const char *path, SlScannerSettings *settings)
{
    g_autofree char *name = g_path_get_basename(path);
    GStatBuf status;
    if (!sl_matches(SL_SCANNER_FILE, name) || g_stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return false;
    SlFileSet *recording = sl_file_set_record(NULL);
    g_autofree char *text = sl_text_read(path, NULL);
    sl_file_set_record(recording);
    if (!text || !sl_scanner_settings_parse(text, settings))
        return false;
    if (!settings->prefix)
        settings->prefix = g_strndup(name, strrchr(name, '.') - name);
    return true;
}

bool sl_is_scanner_file(const char *path)
{
    g_auto(SlScannerSettings) settings = {0};
    return read_settings(path, &settings);
}

/* The series of that name, or else one that has been renamed and is as long as it should be. The
 * slices that the scanner has made are often beside a copy of the file. */
static const SlSeries *find_projections(const SlScannerSettings *settings, const GPtrArray *all)
{
    const SlSeries *renamed = NULL;
    for (guint i = 0; i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        if (!series->is_numbered || series->paths->len < 2)
            continue;
        g_autofree char *name = g_path_get_basename(series->paths->pdata[0]);
        size_t length = strlen(settings->prefix);
        if (g_ascii_strncasecmp(name, settings->prefix, length) == 0 &&
            sl_matches("^[_ -]?[0-9]+\\.[^.]+$", name + length))
            return series;
        if (!renamed && series->role == SL_ROLE_IMAGE && series->format == &sl_tiff_format &&
            llabs(series->paths->len - settings->projections) <= 1 &&
            !sl_matches("rec", series->pattern))
            renamed = series;
    }
    return renamed;
}

bool sl_scanner_folder_find(const char *folder, const char *chosen, const GPtrArray *all,
                            SlScannerFolder *scan, GError **error)
{
    g_autoptr(GPtrArray) names = chosen ? NULL : sl_folder_list(folder, NULL);
    for (guint i = 0; i < (names ? names->len : chosen != NULL); i++) {
        g_auto(SlScannerFolder) other = {
            .path = chosen ? g_strdup(chosen) : g_build_filename(folder, names->pdata[i], NULL)};
        other.series = read_settings(other.path, &other.settings)
                           ? find_projections(&other.settings, all)
                           : NULL;
        if (other.series && scan->series && other.series != scan->series)
            return sl_fail(error, SL_ERROR_DATA, _("%s: holds several scans; open %s or %s"),
                           folder, scan->path, other.path);
        if (other.series && !scan->series) {
            *scan = other;
            memset(&other, 0, sizeof other);
        }
    }
    if (scan->series)
        sl_note_read(scan->path);
    return scan->series || !chosen ||
           sl_fail(error, SL_ERROR_DATA, _("%s: its projections are not in its folder"), chosen);
}

/* Each file's number gives its angle, so a missing file moves no other. */
static void set_angles(const SlScannerFolder *scan, SlSource *source)
{
    const SlScannerSettings *settings = &scan->settings;
    const GPtrArray *paths = scan->series->paths;
    g_autoptr(GArray) angles = g_array_new(FALSE, FALSE, sizeof(double));
    double first = 0, steps = 0;
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *digits = sl_match_group("([0-9]{1,9})[^0-9/]*$", paths->pdata[i]);
        double number = digits ? g_ascii_strtod(digits, NULL) : i;
        first = i == 0 ? number : first;
        steps = number - first;
        g_array_append_vals(angles, &(double){settings->first_angle + steps * settings->angle_step},
                            1);
    }
    if (settings->is_helical)
        sl_source_warn(source, _("%s: is a helical scan, which is not reconstructed"), scan->path);
    if (settings->is_helical || settings->angle_step == 0 || steps < paths->len - 1 ||
        steps > (double)settings->projections) {
        source->info.unmatched_angles = MAX(settings->projections, 1);
        return;
    }
    if (paths->len + 1 < settings->projections)
        sl_source_warn(source, _("%s: names %lld projections, and the folder has %u"), scan->path,
                       (long long)settings->projections, paths->len);
    sl_source_set_angles(source, angles, scan->path);
}

static bool add_open_beam(SlSource *source, double level, GError **error)
{
    SlShape shape = source->info.shape;
    shape.t = shape.z = 1;
    int64_t count = shape.c * shape.y * shape.x;
    float *samples = sl_try_allocate(count, sizeof *samples, source->name, error);
    for (int64_t i = 0; samples && i < count; i++)
        samples[i] = (float)level;
    source->info.flats = samples ? sl_source_new_from_memory(source->name, shape, samples) : NULL;
    return samples != NULL;
}

bool sl_scanner_folder_describe(const SlScannerFolder *scan, SlSource *source, GError **error)
{
    const SlScannerSettings *settings = &scan->settings;
    SlImageInfo *info = &source->info;
    SlShape shape = info->shape;
    if (shape.z == settings->slices && shape.x == settings->slice_width &&
        llabs(shape.z - settings->projections) > 1)
        return true;
    if (shape.z != scan->series->paths->len ||
        (settings->width > 0 && shape.x != settings->width) ||
        (settings->height > 0 && shape.y != settings->height)) {
        sl_source_warn(source,
                       _("%s: left out: its projections are %lld x %lld, unlike these images"),
                       scan->path, (long long)settings->height, (long long)settings->width);
        return true;
    }
    info->kind = SL_KIND_PROJECTIONS;
    info->pixel_size = settings->pixel_size;
    info->distance_mm = fmax(settings->source_detector_mm - settings->source_axis_mm, 0);
    bool is_tilted = fabs(settings->tilt) >= MIN_TILT;
    info->beam = (SlBeam){.source_axis_mm = settings->source_axis_mm,
                          .source_detector_mm = settings->source_detector_mm,
                          .row_offset = fabs(settings->center_row) < (double)SL_MAX_SIDE
                                            ? settings->center_row - (double)(shape.y - 1) / 2
                                            : 0,
                          .tilt = is_tilted ? NAN : 0};
    if (is_tilted)
        sl_source_warn(source,
                       _("%s: the axis is tilted by %s°, to a side that the file does not say"),
                       scan->path, sl_number_format(fabs(settings->tilt)).text);
    if (!info->angles) {
        info->unmatched_angles = 0;
        set_angles(scan, source);
    }
    /* Frames that were saved with fewer bits no longer count as the file does. */
    bool are_counts =
        settings->open_beam > 0 && (source->dtype != SL_DTYPE_UINT8 || settings->open_beam < 256);
    return info->flats || !are_counts || add_open_beam(source, settings->open_beam, error);
}
