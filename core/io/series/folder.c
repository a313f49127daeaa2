#include "core/io/series/folder.h"

#include "core/io/common/format.h"
#include "core/io/common/pattern.h"
#include "core/io/formats/formats.h"
#include "core/io/series/dicom-series.h"
#include "core/io/series/named-axes.h"
#include "core/io/series/scanner-folder.h"
#include "core/io/text/text.h"

/* A scan may have more flats than projections, but not so many times more. Such a series is the
 * image, whatever its name: white_matter_001.tif, say. */
#define MAX_REFERENCES_PER_IMAGE 4
/* Of flat fields taken after the scan. */
#define LATE_NAME "(?i)(^|[^a-z])(after|post|end|final)([^a-z]|$)"

static SlSource *open_series(const char *name, const SlSeries *series, const SlOpenOptions *options,
                             GError **error)
{
    SlSeriesFaults faults = sl_series_check(series);
    if (faults.repeat) {
        sl_fail(error, SL_ERROR_DATA, _("%s: another file in the folder has the same number"),
                faults.repeat);
        return NULL;
    }
    SlStackRules rules = {.needs_one_type = true, .needs_one_scale = options->pixel_size.x <= 0};
    /* The files of an OME-TIFF set know their places, and given axes name those of a plain stack.
     */
    g_autoptr(GError) failure = NULL;
    bool is_plain = options->axes && !faults.has_two_counters;
    if (!is_plain && !sl_series_find_axes(series, &rules.grid, &failure)) {
        g_autoptr(SlSource) first = sl_format_open(series->paths->pdata[0], NULL);
        if (first && sl_tiff_spans_files(first))
            return g_steal_pointer(&first);
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    SlSource *source = sl_stack_open_with("folder", name, series->paths, rules, error);
    if (!source || !g_str_equal(source->class->format, "folder"))
        return source;
    if (faults.gap)
        sl_source_warn(source, _("%s: the numbering skips before this file"), faults.gap);
    if (faults.has_two_counters && rules.grid.t == 0)
        sl_source_warn(source,
                       _("%s: more than one number varies in %s; the files form one stack, "
                         "ordered by the first"),
                       name, series->pattern);
    return source;
}

static const SlSeries *choose_series(const char *path, const GPtrArray *all, GError **error)
{
    const SlSeries *longest = NULL;
    const SlSeries *chosen = NULL;
    for (guint i = 0; i < all->len && !chosen; i++) {
        const SlSeries *series = all->pdata[i];
        if (!series->is_numbered)
            continue;
        longest = longest ? longest : series;
        if (series->role == SL_ROLE_IMAGE &&
            MAX_REFERENCES_PER_IMAGE * series->paths->len >= longest->paths->len)
            chosen = series;
    }
    chosen = chosen ? chosen : longest;
    if (!chosen)
        sl_fail(error, SL_ERROR_DATA, _("%s: the folder has no numbered images"), path);
    for (guint i = 0; chosen && i < all->len; i++) {
        const SlSeries *other = all->pdata[i];
        if (other != chosen && other->is_numbered && other->paths->len == chosen->paths->len &&
            (other->role == SL_ROLE_IMAGE || chosen->role != SL_ROLE_IMAGE)) {
            sl_fail(error, SL_ERROR_DATA,
                    _("%s: %s and %s are equally long series; give each its own folder"), path,
                    chosen->pattern, other->pattern);
            return NULL;
        }
    }
    return chosen;
}

static void add_references(GPtrArray *paths, const GPtrArray *all, SlRole role, bool are_late)
{
    for (guint i = 0; i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        bool is_taken = series->role == role && sl_matches(LATE_NAME, series->pattern) == are_late;
        for (guint file = 0; is_taken && file < series->paths->len; file++)
            g_ptr_array_add(paths, g_strdup(series->paths->pdata[file]));
    }
}

/* All series of a role together, as those from before and after a scan; NULL unless they fit. */
static SlSource *open_references(SlSource *source, const GPtrArray *all, SlRole role)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_references(paths, all, role, false);
    guint early = paths->len;
    add_references(paths, all, role, true);
    if (paths->len == 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlSource) frames = sl_stack_open("folder", source->name, paths, &error);
    if (!frames) {
        sl_source_warn(source, "%s", error->message);
        return NULL;
    }
    SlShape shape = source->info.shape;
    if (role == SL_ROLE_FLAT && early < paths->len && frames->info.shape.z == paths->len)
        source->info.flat_drift = (SlFlatDrift){early, 0, 1 / (double)MAX(shape.z - 1, 1)};
    shape.z = frames->info.shape.z;
    return sl_shape_equal(frames->info.shape, shape) ? g_steal_pointer(&frames) : NULL;
}

static void warn_of_left_out(SlSource *source, const GPtrArray *all, const SlSeries *chosen)
{
    const SlSeries *first = NULL;
    guint files = 0;
    for (guint i = 0; i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        if (series == chosen || (series->role == SL_ROLE_FLAT && source->info.flats) ||
            (series->role == SL_ROLE_DARK && source->info.darks))
            continue;
        first = first ? first : series;
        files += series->paths->len;
    }
    if (first)
        sl_source_warn(source, _("%s: %s is read; other images, such as %s, are left out: %u"),
                       source->name, chosen->pattern, first->pattern, files);
}

/* Takes the one file that is named as angles and has one for each image. */
static void attach_angles(SlSource *source, const char *folder)
{
    g_autoptr(GPtrArray) names = sl_folder_list(folder, NULL);
    g_autoptr(GArray) chosen = NULL;
    const char *chosen_name = NULL;
    g_autofree char *complaint = NULL;
    guint unmatched = 0;
    for (guint i = 0; names && i < names->len; i++) {
        if (!sl_matches(SL_ANGLE_FILE, names->pdata[i]))
            continue;
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) angles = sl_angles_read(path, &error);
        if (angles && angles->len == source->info.shape.z && chosen) {
            sl_source_warn(source, _("%s: both %s and %s could be its angles; neither is used"),
                           folder, chosen_name, (const char *)names->pdata[i]);
            return;
        }
        if (angles && angles->len == source->info.shape.z) {
            chosen = g_steal_pointer(&angles);
            chosen_name = names->pdata[i];
        } else if (!complaint) {
            unmatched = angles ? angles->len : 0;
            complaint = angles
                            ? g_strdup_printf(_("%s: left out: it has %u angles for %lld images"),
                                              path, angles->len, (long long)source->info.shape.z)
                            : g_strdup(error->message);
        }
    }
    if (chosen) {
        source->info.kind = SL_KIND_PROJECTIONS;
        sl_source_set_angles(source, chosen, chosen_name);
    } else {
        source->info.unmatched_angles = unmatched;
    }
    if (source->info.angles)
        sl_source_warn(source, _("%s: the angles are taken from %s"), folder, chosen_name);
    else if (complaint)
        sl_source_warn(source, "%s", complaint);
}

/* DICOM files say themselves how they belong together. NULL unless most images are such. */
static GPtrArray *find_dicom_paths(const GPtrArray *all)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    guint others = 0;
    for (guint i = 0; i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        if (series->format == &sl_dicom_format)
            g_ptr_array_extend(paths, series->paths, NULL, NULL);
        else
            others += series->paths->len;
    }
    return paths->len > others ? g_steal_pointer(&paths) : NULL;
}

void sl_folder_list_datasets(const char *path, GPtrArray *datasets)
{
    SlFileSet *recording = sl_file_set_record(NULL);
    g_autoptr(GPtrArray) all = sl_series_find(path, NULL);
    g_autoptr(GPtrArray) dicom_paths = all ? find_dicom_paths(all) : NULL;
    if (dicom_paths)
        sl_dicom_series_list(dicom_paths, datasets);
    sl_file_set_record(recording);
}

SlSource *sl_folder_open(const char *name, SlOpenOptions *options, GError **error)
{
    bool is_folder = g_file_test(name, G_FILE_TEST_IS_DIR);
    g_autofree char *path = is_folder ? g_strdup(name) : g_path_get_dirname(name);
    g_autoptr(GPtrArray) all = sl_series_find(path, error);
    if (!all)
        return NULL;
    g_autoptr(GPtrArray) dicom_paths = find_dicom_paths(all);
    if (dicom_paths)
        return sl_dicom_series_open(path, dicom_paths, g_steal_pointer(&options->dataset), error);

    g_auto(SlScannerFolder) scan = {0};
    if (!sl_scanner_folder_find(path, is_folder ? NULL : name, all, &scan, error))
        return NULL;
    const SlSeries *series = scan.series ? scan.series : choose_series(path, all, error);
    g_autoptr(SlSource) source = series ? open_series(name, series, options, error) : NULL;
    if (!source || !g_str_equal(source->class->format, "folder"))
        return g_steal_pointer(&source);
    SlImageInfo *info = &source->info;
    if (series->role == SL_ROLE_IMAGE) {
        info->flats = open_references(source, all, SL_ROLE_FLAT);
        info->darks = open_references(source, all, SL_ROLE_DARK);
        if (!info->angles)
            attach_angles(source, path);
    }
    g_autofree char *holder = g_path_get_dirname(series->paths->pdata[0]);
    g_autofree char *inner = g_canonicalize_filename(holder, NULL);
    g_autofree char *outer = g_canonicalize_filename(path, NULL);
    if (!g_str_equal(inner, outer))
        sl_source_warn(source, _("%s: the images are taken from %s"), path, holder);
    if (info->flats || info->darks)
        info->kind = SL_KIND_PROJECTIONS;
    warn_of_left_out(source, all, series);
    return !scan.series || sl_scanner_folder_describe(&scan, source, error)
               ? g_steal_pointer(&source)
               : NULL;
}
