#include "core/io/series/dicom-series.h"

#include "core/data/number.h"
#include "core/io/common/pattern.h"
#include "core/io/common/time-stamps.h"
#include "core/io/formats/dicom/dicom.h"
#include "core/io/formats/formats.h"
#include "core/io/series/stack.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *path;
    double instance;
    double times[2]; /* in seconds, after the trigger and by the clock; NaN if not given */
    SlDicomSlice slice;
} Member;

static int compare_instances(const void *a, const void *b)
{
    double first = ((const Member *)a)->instance;
    double second = ((const Member *)b)->instance;
    return (first > second) - (first < second);
}

/* A localizer may share its series with the slices, so the way in which a plane faces counts too,
 * and so does the size of its pixels. */
static char *series_key(const SlDicomHeader *header)
{
    GString *key = g_string_new(header->series);
    for (int i = 0; i < 6; i++)
        g_string_append_printf(key, " %d", fabs(header->orientation[i]) > 0.7);
    for (int i = 0; i < 2; i++)
        g_string_append_printf(key, " %s", sl_number_format_digits(header->spacing[i], 4).text);
    return g_string_free(key, FALSE);
}

static double parse_clock(const char *text)
{
    double digits;
    if (!sl_matches("^\\d{6}", text) || !sl_number_parse(text, &digits))
        return NAN;
    return 3600 * floor(digits / 1e4) + 60 * floor(fmod(digits, 1e4) / 100) + fmod(digits, 100);
}

typedef struct {
    char *key, *description;
    SlShape shape;
    SlDtype dtype;
    GArray *members;
} Group;

static void free_group(void *data)
{
    Group *group = data;
    g_free(group->key);
    g_free(group->description);
    g_array_unref(group->members);
    g_free(group);
}

static gboolean has_key(const void *group, const void *key)
{
    return g_str_equal(((const Group *)group)->key, key);
}

/* Reports and directories have no rows, and are skipped. */
static bool add_member(GPtrArray *groups, const char *path, GError **error)
{
    g_autoptr(SlFile) file = sl_format_open_content(path, error);
    g_auto(SlDicomHeader) header = {0};
    if (!file || !sl_dicom_header_read(file, false, &header, error))
        return false;
    if (header.rows == 0)
        return true;
    g_autofree char *key = series_key(&header);
    guint index = groups->len;
    if (!g_ptr_array_find_with_equal_func(groups, key, has_key, &index)) {
        Group group = {g_steal_pointer(&key),
                       g_strdup(header.description),
                       {1, (int64_t)CLAMP(header.frame_count, 1, INT32_MAX), header.samples,
                        header.rows, header.columns},
                       sl_dicom_dtype(&header),
                       g_array_new(FALSE, FALSE, sizeof(Member))};
        g_ptr_array_add(groups, g_memdup2(&group, sizeof group));
    }
    Member member = {path,
                     header.instance,
                     {header.trigger_time / 1000, parse_clock(header.clock_time)},
                     sl_dicom_slice(&header, 0, 0)};
    g_array_append_val(((Group *)groups->pdata[index])->members, member);
    return true;
}

/* Series are numbered in the order of their first files' names. */
static GPtrArray *find_groups(const GPtrArray *paths, GPtrArray *datasets, GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(free_group);
    for (guint i = 0; i < paths->len; i++)
        if (!add_member(groups, paths->pdata[i], error))
            return NULL;
    for (guint i = 0; i < groups->len; i++) {
        Group *group = groups->pdata[i];
        group->shape.z *= group->members->len;
        sl_datasets_add(datasets, group->description, group->shape, group->dtype);
    }
    return g_steal_pointer(&groups);
}

static GArray *choose_group(const GPtrArray *groups, const char *wanted, const char *name,
                            const GPtrArray *datasets, GError **error)
{
    GArray *longest = NULL;
    bool is_tied = false;
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (longest && group->members->len < longest->len)
            continue;
        is_tied = longest && group->members->len == longest->len;
        longest = group->members;
    }
    if (!longest) {
        sl_fail(error, SL_ERROR_DATA, _("%s: none of its DICOM files has an image"), name);
        return NULL;
    }
    if (wanted) {
        int64_t index = sl_datasets_choose(datasets, wanted, name, error);
        return index < 0 ? NULL : ((Group *)groups->pdata[index])->members;
    }
    g_autofree char *list = sl_datasets_describe(datasets);
    if (is_tied)
        sl_fail(error, SL_ERROR_DATA,
                _("%s: it has equally long DICOM series; --dataset chooses among %s"), name, list);
    return is_tied ? NULL : longest;
}

typedef struct {
    const GArray *group, *slices;
    int64_t depth;
    size_t clock; /* which of a member's times */
} Stamps;

static double read_time(const void *data, int64_t t)
{
    const Stamps *stamps = data;
    int64_t index = g_array_index(stamps->slices, SlDicomSlice, t * stamps->depth).index;
    return g_array_index(stamps->group, Member, index).times[stamps->clock];
}

static SlSource *open_group(const char *name, GArray *group, GError **error)
{
    g_array_sort(group, compare_instances);
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(SlDicomSlice));
    for (guint i = 0; i < group->len; i++) {
        g_array_append_val(slices, g_array_index(group, Member, i).slice);
        g_array_index(slices, SlDicomSlice, i).index = i;
    }
    g_autoptr(SlSource) model = sl_format_open(g_array_index(group, Member, 0).path, error);
    if (!model)
        return NULL;
    SlDicomSteps steps = {.volumes = 1};
    if (model->info.shape.z == 1)
        steps = sl_dicom_sort_slices(slices);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < slices->len; i++) {
        int64_t index = g_array_index(slices, SlDicomSlice, i).index;
        g_ptr_array_add(paths, g_strdup(g_array_index(group, Member, index).path));
    }
    Stamps stamps = {group, slices, paths->len / steps.volumes, 0};
    SlStackRules rules = {0};
    if (steps.volumes > 1)
        rules.grid = (SlStackGrid){steps.volumes, stamps.depth, 1};
    SlSource *source = sl_stack_open_with("dicom", name, paths, rules, error);
    if (!source)
        return NULL;
    while (steps.volumes > 1 && stamps.clock < 2 &&
           !sl_source_measure_time_step(source, read_time, &stamps))
        stamps.clock++;
    sl_dicom_set_depth(source, steps);
    return sl_dicom_unshear(source, slices, steps);
}

SlSource *sl_dicom_series_open(const char *name, const GPtrArray *paths, const char *wanted,
                               GError **error)
{
    g_autoptr(GPtrArray) datasets = sl_datasets_new(), groups = find_groups(paths, datasets, error);
    GArray *group = groups ? choose_group(groups, wanted, name, datasets, error) : NULL;
    SlSource *source = group ? open_group(name, group, error) : NULL;
    if (source)
        sl_source_warn_of_datasets(source, datasets, wanted);
    return source;
}

void sl_dicom_series_list(const GPtrArray *paths, GPtrArray *datasets)
{
    G_GNUC_UNUSED g_autoptr(GPtrArray) groups = find_groups(paths, datasets, NULL);
}
