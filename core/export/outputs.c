#include "core/export/outputs.h"

#include "core/io/common/file.h"
#include "core/io/open.h"

#include <stdlib.h>
#include <string.h>

#define MIN_DIGITS 3

struct SlOutputs {
    const SlSource *input;
    const SlRecipe *recipe;
    GPtrArray *files;
    GHashTable *input_files; /* by their real paths; listed when first needed */
};

SlOutputs *sl_outputs_new(const SlSource *input, const SlRecipe *recipe)
{
    SlOutputs *outputs = g_new(SlOutputs, 1);
    *outputs = (SlOutputs){input, recipe,
                           g_ptr_array_new_with_free_func((GDestroyNotify)sl_output_free), NULL};
    return outputs;
}

void sl_outputs_free(SlOutputs *outputs)
{
    g_ptr_array_unref(outputs->files);
    g_clear_pointer(&outputs->input_files, g_hash_table_unref);
    g_free(outputs);
}

static void add_real_path(void *path, G_GNUC_UNUSED void *value, void *set)
{
    char *real = realpath(path, NULL);
    if (real)
        g_hash_table_add(set, real);
}

static bool is_part_of_input(SlOutputs *outputs, const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return false;
    if (!outputs->input_files) {
        g_autoptr(GHashTable) paths = sl_source_list_files(outputs->input);
        outputs->input_files = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
        g_hash_table_foreach(paths, add_real_path, outputs->input_files);
    }
    return g_hash_table_contains(outputs->input_files, real);
}

static bool check_not_read(SlOutputs *outputs, const char *path, GError **error)
{
    if (sl_is_same_file(path, outputs->input->name))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: this is the input; choose another name"),
                       path);
    if (is_part_of_input(outputs, path))
        return sl_fail(error, SL_ERROR_USAGE,
                       _("%s: this is a part of the input; choose another name"), path);
    for (int index = 0; index < sl_recipe_length(outputs->recipe); index++) {
        const SlStep *step = sl_recipe_step(outputs->recipe, index);
        for (const SlParam *param = step->op->params;
             param && param < step->op->params + step->op->param_count; param++)
            if (sl_param_role(param, step->params) != SL_TEXT_LITERAL &&
                sl_is_same_file(path, sl_param_text(param, step->params)))
                return sl_fail(error, SL_ERROR_USAGE,
                               _("%s: %s reads this as its %s; choose another name"), path,
                               step->op->id, param->key);
    }
    return true;
}

bool sl_outputs_add(SlOutputs *outputs, const char *path, SlOutput **output, GError **error)
{
    *output = path && check_not_read(outputs, path, error) ? sl_output_new(path, error) : NULL;
    if (*output)
        g_ptr_array_add(outputs->files, *output);
    return !path || *output;
}

void sl_outputs_drop(SlOutputs *outputs, SlOutput *output)
{
    g_ptr_array_remove(outputs->files, output);
}

char *sl_numbered_path(const char *path, int64_t number, int64_t last_number)
{
    const char *extension = strrchr(path, '.');
    int digits = MAX(MIN_DIGITS, g_snprintf(NULL, 0, "%lld", (long long)last_number));
    return g_strdup_printf("%.*s-%0*lld%s", (int)(extension - path), path, digits,
                           (long long)number, extension);
}

SlOutput *sl_outputs_add_numbered(SlOutputs *outputs, const char *path, int64_t number,
                                  int64_t last_number, GError **error)
{
    g_autofree char *numbered = sl_numbered_path(path, number, last_number);
    SlOutput *output;
    sl_outputs_add(outputs, numbered, &output, error);
    return output;
}

bool sl_outputs_commit(SlOutputs *outputs, GError **error)
{
    /* A full disk shows on closing, which is therefore done for all before any takes its place. */
    for (guint i = 0; i < outputs->files->len; i++)
        if (!sl_output_close(outputs->files->pdata[i], error))
            return false;
    for (guint i = 0; i < outputs->files->len; i++)
        if (!sl_output_commit(outputs->files->pdata[i], error))
            return false;
    return true;
}
