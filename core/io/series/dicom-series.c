#include "core/io/series/dicom-series.h"

#include "core/io/formats/dicom/dicom.h"
#include "core/io/formats/formats.h"
#include "core/io/series/stack.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *path;
    double instance;
    SlDicomSlice slice;
} Member;

static int compare_instances(const void *a, const void *b)
{
    double first = ((const Member *)a)->instance;
    double second = ((const Member *)b)->instance;
    return (first > second) - (first < second);
}

/* A localizer may share its series with the slices, so the way in which a plane faces counts too.
 */
static char *series_key(const SlDicomHeader *header)
{
    GString *key = g_string_new(header->series);
    for (int i = 0; i < 6; i++)
        g_string_append_printf(key, " %d", fabs(header->orientation[i]) > 0.7);
    return g_string_free(key, FALSE);
}

/* `groups` maps keys to arrays of Member. Reports and directories have no rows, and are skipped. */
static bool add_member(GHashTable *groups, const char *path, GError **error)
{
    g_autoptr(SlFile) file = sl_format_open_content(path, error);
    g_auto(SlDicomHeader) header = {0};
    if (!file || !sl_dicom_header_read(file, false, &header, error))
        return false;
    if (header.rows == 0)
        return true;
    g_autofree char *key = series_key(&header);
    GArray *group = g_hash_table_lookup(groups, key);
    if (!group) {
        group = g_array_new(FALSE, FALSE, sizeof(Member));
        g_hash_table_insert(groups, g_steal_pointer(&key), group);
    }
    g_array_append_vals(group, &(Member){path, header.instance, sl_dicom_slice(&header, 0, 0)}, 1);
    return true;
}

static GArray *choose_group(GHashTable *groups, const char *name, guint *images, GError **error)
{
    GArray *longest = NULL;
    bool is_tied = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (GArray *group; g_hash_table_iter_next(&each, NULL, (void **)&group);) {
        *images += group->len;
        if (longest && group->len < longest->len)
            continue;
        is_tied = longest && group->len == longest->len;
        longest = group;
    }
    if (!longest)
        sl_fail(error, SL_ERROR_DATA, _("%s: none of its DICOM files has an image"), name);
    else if (is_tied)
        sl_fail(error, SL_ERROR_DATA,
                _("%s: it has equally long DICOM series; give each its own folder"), name);
    return is_tied ? NULL : longest;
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
    SlDicomSteps steps = {0};
    if (model->info.shape.z == 1)
        steps = sl_dicom_sort_slices(slices);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < slices->len; i++) {
        int64_t index = g_array_index(slices, SlDicomSlice, i).index;
        g_ptr_array_add(paths, g_strdup(g_array_index(group, Member, index).path));
    }
    SlSource *source = sl_stack_open("dicom", name, paths, error);
    if (!source)
        return NULL;
    sl_dicom_set_depth(source, steps);
    return sl_dicom_unshear(source, slices, steps);
}

SlSource *sl_dicom_series_open(const char *name, const GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < paths->len; i++)
        if (!add_member(groups, paths->pdata[i], error))
            return NULL;
    guint images = 0;
    GArray *group = choose_group(groups, name, &images, error);
    SlSource *source = group ? open_group(name, group, error) : NULL;
    if (source && images > group->len)
        sl_source_warn(source, _("%s: the longest DICOM series is read; images left out: %u"), name,
                       images - group->len);
    return source;
}
