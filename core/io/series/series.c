#include "core/io/series/series.h"

#include "core/io/common/pattern.h"
#include "core/io/formats/formats.h"
#include "core/io/series/names.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* ESRF's refHST and darkHST are means. Its darkend is a sum, and so is no dark frame. */
#define DARK_NAME "(?i)(^|[^a-z])dark(s|hst|[ _-]?fields?)?([^a-z]|$)"
#define FLAT_NAME "(?i)(^|[^a-z])(flat|white|refhst|open[ _-]?beam)(s|[ _-]?fields?)?([^a-z]|$)"

static void free_series(void *data)
{
    SlSeries *series = data;
    g_free(series->pattern);
    g_ptr_array_unref(series->paths);
    g_free(series);
}

static int compare_paths(const void *a, const void *b, void *series)
{
    long double step =
        sl_names_compare(*(char *const *)b, *(char *const *)a, ((SlSeries *)series)->reads_reals)
            .step;
    return (step > 0) - (step < 0);
}

static int compare_series(const void *a, const void *b)
{
    const SlSeries *first = *(SlSeries *const *)a;
    const SlSeries *second = *(SlSeries *const *)b;
    int longer = (int)second->paths->len - (int)first->paths->len;
    return longer ? longer : strcmp(first->pattern, second->pattern);
}

static SlRole role_of(const char *name, SlRole otherwise)
{
    if (sl_matches(DARK_NAME, name))
        return SL_ROLE_DARK;
    return sl_matches(FLAT_NAME, name) ? SL_ROLE_FLAT : otherwise;
}

/* Both ends are tried, so that one broken file does not make a series vanish. */
static const SlFormat *find_format(const GPtrArray *paths)
{
    const SlFormat *format = sl_format_find(paths->pdata[0]);
    return format || paths->len == 1 ? format : sl_format_find(paths->pdata[paths->len - 1]);
}

static GPtrArray *group_as(const char *folder, const GPtrArray *names, SlRole usual_role,
                           bool reads_reals)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(free_series);
    g_autoptr(GHashTable) by_pattern = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *pattern = sl_name_pattern(name, reads_reals);
        SlSeries *series = g_hash_table_lookup(by_pattern, pattern);
        if (!series) {
            series = g_new(SlSeries, 1);
            *series = (SlSeries){g_strdup(pattern),
                                 g_ptr_array_new_with_free_func(g_free),
                                 strpbrk(name, DIGITS) != NULL,
                                 role_of(name, usual_role),
                                 NULL,
                                 reads_reals};
            g_hash_table_insert(by_pattern, series->pattern, series);
            g_ptr_array_add(all, series);
        }
        g_ptr_array_add(series->paths, g_build_filename(folder, name, NULL));
    }
    for (guint i = all->len; i-- > 0;) {
        SlSeries *series = all->pdata[i];
        g_ptr_array_sort_with_data(series->paths, compare_paths, series);
        series->format = find_format(series->paths);
        if (!series->format)
            g_ptr_array_remove_index_fast(all, i);
    }
    g_ptr_array_sort(all, compare_series);
    return all;
}

/* "tilt_-1.5" is one number, but "well_3.12" may be two counters. Names are read as real numbers
 * only where that makes a better series of them. */
static bool is_better_as_reals(const SlSeries *reals, const SlSeries *counters)
{
    SlSeriesFaults faults = sl_series_check(reals), before = sl_series_check(counters);
    if (faults.repeat || faults.has_two_counters)
        return false;
    if (reals->paths->len > counters->paths->len)
        return !faults.gap || sl_name_has_sign(strrchr(reals->paths->pdata[0], '/'));
    return !faults.gap && (before.repeat || before.has_two_counters);
}

static GPtrArray *group_names(const char *folder, const GPtrArray *names, SlRole usual_role)
{
    g_autoptr(GPtrArray) all = group_as(folder, names, usual_role, false);
    bool has_reals = false;
    for (guint i = 0; i < names->len && all->len > 0 && !has_reals; i++)
        has_reals = sl_name_has_sign(names->pdata[i]) || sl_name_has_decimals(names->pdata[i]);
    g_autoptr(GPtrArray) reals = has_reals ? group_as(folder, names, usual_role, true) : NULL;
    return reals && reals->len > 0 && is_better_as_reals(reals->pdata[0], all->pdata[0])
               ? g_steal_pointer(&reals)
               : g_steal_pointer(&all);
}

static bool has_images(const GPtrArray *all)
{
    for (guint i = 0; i < all->len; i++) {
        const SlSeries *series = all->pdata[i];
        if ((series->is_numbered && series->role == SL_ROLE_IMAGE) ||
            series->format == &sl_dicom_format)
            return true;
    }
    return false;
}

static void add_subfolders(GPtrArray *all, const char *folder, const GPtrArray *names)
{
    int image_folders = has_images(all) ? 2 : 0; /* beyond one there is none to take */
    g_autoptr(GPtrArray) images = NULL;
    for (guint i = 0; i < names->len; i++) {
        SlRole role = role_of(names->pdata[i], SL_ROLE_IMAGE);
        if (role == SL_ROLE_IMAGE && image_folders > 1)
            continue;
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        /* The numbered folders in a Zarr store are its levels. */
        bool is_store = g_file_test(path, G_FILE_TEST_IS_DIR) && sl_format_find(path);
        g_autoptr(GPtrArray) inner_names = is_store ? NULL : sl_folder_list(path, NULL);
        g_autoptr(GPtrArray) inner = inner_names ? group_names(path, inner_names, role) : NULL;
        if (inner && role != SL_ROLE_IMAGE)
            g_ptr_array_extend_and_steal(all, g_steal_pointer(&inner));
        else if (inner && has_images(inner) && ++image_folders == 1)
            images = g_steal_pointer(&inner);
    }
    if (images && image_folders == 1)
        g_ptr_array_extend_and_steal(all, g_steal_pointer(&images));
}

GPtrArray *sl_series_find(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) names = sl_folder_list(folder, error);
    if (!names)
        return NULL;
    GPtrArray *all = group_names(folder, names, SL_ROLE_IMAGE);
    add_subfolders(all, folder, names);
    g_ptr_array_sort(all, compare_series);
    return all;
}

SlSeriesFaults sl_series_check(const SlSeries *series)
{
    SlSeriesFaults faults = {0};
    char **paths = (char **)series->paths->pdata;
    uint64_t counters = 0;
    long double min_step = INFINITY;
    for (guint i = 1; i < series->paths->len; i++) {
        SlNameChange change = sl_names_compare(paths[i - 1], paths[i], series->reads_reals);
        counters |= change.counters;
        min_step = MIN(min_step, change.step);
        faults.repeat = change.counters ? faults.repeat : paths[i];
    }
    faults.has_two_counters = (counters & (counters - 1)) != 0;
    for (guint i = 1; i < series->paths->len && !faults.gap && !faults.has_two_counters; i++)
        if (sl_names_compare(paths[i - 1], paths[i], series->reads_reals).step >
            min_step * (1 + 1e-9))
            faults.gap = paths[i];
    return faults;
}
