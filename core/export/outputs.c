#include "core/export/outputs.h"

#include "core/io/common/file.h"
#include "core/io/formats/formats.h"
#include "core/recipe/reads.h"

#include <string.h>

#define MIN_DIGITS 3

struct SlOutputs {
    const SlExport *job;
    GPtrArray *files;
    GHashTable *identities;
    SlFileSet *reads; /* listed when an output is first found to exist */
};

SlOutputs *sl_outputs_new(const SlExport *job)
{
    SlOutputs *outputs = g_new(SlOutputs, 1);
    *outputs = (SlOutputs){job, g_ptr_array_new_with_free_func((GDestroyNotify)sl_output_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), NULL};
    return outputs;
}

void sl_outputs_free(SlOutputs *outputs)
{
    g_ptr_array_unref(outputs->files);
    g_hash_table_unref(outputs->identities);
    g_clear_pointer(&outputs->reads, sl_file_set_free);
    g_free(outputs);
}

/* Saving the steps over the recipe file that they came from is an update, and loses none. */
static bool updates_recipe(const SlExport *job, const char *path)
{
    return path == job->recipe_path && job->recipe_file &&
           sl_is_same_file(path, job->recipe_file) && !sl_can_embed_text(path);
}

bool sl_outputs_reserve(SlOutputs *outputs, const char *path, GError **error)
{
    const SlExport *job = outputs->job;
    if (!g_hash_table_add(outputs->identities, sl_output_identity(path)))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: named for two outputs"), path);
    if (!sl_path_is_taken(path) || updates_recipe(job, path))
        return true;
    if (!outputs->reads)
        outputs->reads = sl_list_reads(job->input, job->recipe, job->recipe_file);
    return sl_check_not_read(outputs->reads, path, error);
}

static SlOutput *open_output(const SlExport *job, const char *path, GError **error)
{
    const SlFormat *format = NULL;
    if (path == job->table_path || path == job->report_path || path == job->recipe_path ||
        !sl_format_for_output(path, &format, NULL) || !format->sink || !format->sink->check_folder)
        return sl_output_new(path, error);
    return sl_output_new_folder(path, job->part.all_slices > 0 ? NULL : format->sink->check_folder,
                                error);
}

bool sl_outputs_add(SlOutputs *outputs, const char *path, SlOutput **output, GError **error)
{
    *output = path && sl_outputs_reserve(outputs, path, error)
                  ? open_output(outputs->job, path, error)
                  : NULL;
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

bool sl_outputs_commit(SlOutputs *outputs, const GPtrArray *findings, GError **error)
{
    /* A full disk shows on closing, which is therefore done for all before any takes its place. */
    for (guint i = 0; i < outputs->files->len; i++)
        if (!sl_output_close(outputs->files->pdata[i], error))
            return false;
    const SlExport *job = outputs->job;
    if (job->before_commit &&
        !job->before_commit(job->commit_data, outputs->files, findings, error))
        return false;
    for (guint i = 0; i < outputs->files->len; i++)
        if (!sl_output_commit(outputs->files->pdata[i], error))
            return false;
    return true;
}
