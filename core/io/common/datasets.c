#include "core/io/common/datasets.h"

#include <string.h>

#define MAX_NAME_BYTES 400
/* Later scenes are numbered without a search for their name. */
#define MAX_COMPARED_NAMES 1000

static void free_dataset(void *data)
{
    SlDatasetInfo *dataset = data;
    g_free(dataset->path);
    g_free(dataset->lengths);
    g_free(dataset);
}

GPtrArray *sl_datasets_new(void)
{
    return g_ptr_array_new_with_free_func(free_dataset);
}

void sl_datasets_add_array(GPtrArray *datasets, const char *name, const SlAxes *axes, SlDtype dtype)
{
    GString *lengths = g_string_new(NULL);
    for (int axis = 0; axis < MIN(axes->rank, SL_MAX_RANK); axis++)
        g_string_append_printf(lengths, "%s%lld", axis ? " x " : "",
                               (long long)axes->lengths[axis]);
    SlDatasetInfo dataset = {g_strdup(name), g_string_free(lengths, FALSE), *axes, dtype};
    g_ptr_array_add(datasets, g_memdup2(&dataset, sizeof dataset));
}

static int64_t find(const GPtrArray *datasets, const char *name,
                    int (*compare)(const char *, const char *))
{
    for (guint i = 0; i < datasets->len; i++)
        if (compare(((const SlDatasetInfo *)datasets->pdata[i])->path, name) == 0)
            return i;
    return -1;
}

bool sl_datasets_has(const GPtrArray *datasets, const char *name)
{
    return find(datasets, name, g_ascii_strcasecmp) >= 0;
}

void sl_datasets_add(GPtrArray *datasets, const char *name, SlShape shape, SlDtype dtype)
{
    g_autofree char *start = g_strndup(name ? name : "", MAX_NAME_BYTES);
    g_autofree char *line = g_strstrip(g_strdelimit(g_utf8_make_valid(start, -1), "\r\n\t", ' '));
    bool is_unique = line[strspn(line, "0123456789")] && datasets->len < MAX_COMPARED_NAMES &&
                     !sl_datasets_has(datasets, line);
    g_autofree char *numbered = *line ? g_strdup_printf("%s #%u", line, datasets->len)
                                      : g_strdup_printf("%u", datasets->len);
    SlAxes axes = sl_axes_of_shape(shape, false);
    sl_datasets_add_array(datasets, is_unique ? line : numbered, &axes, dtype);
}

char *sl_datasets_describe(const GPtrArray *datasets)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(datasets->len, SL_DATASETS_IN_MESSAGE); i++) {
        const SlDatasetInfo *dataset = datasets->pdata[i];
        g_string_append_printf(list, "%s%s (%s)", i ? ", " : "", dataset->path, dataset->lengths);
    }
    if (datasets->len > SL_DATASETS_IN_MESSAGE)
        g_string_append_printf(list, _(" and %u more"), datasets->len - SL_DATASETS_IN_MESSAGE);
    return g_string_free(list, FALSE);
}

int64_t sl_datasets_choose(const GPtrArray *datasets, const char *wanted, const char *subject,
                           GError **error)
{
    if (datasets->len == 0) {
        sl_fail(error, SL_ERROR_DATA, _("%s: no data set in it is an image"), subject);
        return -1;
    }
    int64_t index = wanted ? find(datasets, wanted, strcmp) : 0;
    if (index < 0 && !g_ascii_string_to_signed(wanted, 10, 0, datasets->len - 1, &index, NULL))
        index = find(datasets, wanted, g_ascii_strcasecmp);
    if (index < 0) {
        g_autofree char *list = sl_datasets_describe(datasets);
        sl_fail(error, SL_ERROR_DATA, _("%s: has no data set \"%s\"; its images are %s"), subject,
                wanted, list);
    }
    return index;
}

void sl_source_warn_of_datasets(SlSource *source, const GPtrArray *datasets, const char *wanted)
{
    g_autofree char *list = sl_datasets_describe(datasets);
    if (!wanted && datasets->len > 1)
        sl_source_warn(source, _("%s: only one of its images is read; --dataset chooses among %s"),
                       source->name, list);
}
