/* summary.csv, which any number of processes may write at once. */
#include "core/io/common/output.h"
#include "core/io/series/series.h"
#include "core/io/text/csv.h"
#include "core/jobs/batch-folder.h"

static int compare_inputs(const void *a, const void *b)
{
    return strcmp((*(SlCheckpoint *const *)a)->input, (*(SlCheckpoint *const *)b)->input);
}

static void take_checkpoint(GPtrArray *rows, const char *path, SlDigest settings)
{
    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_load(path);
    if (checkpoint && g_str_equal(checkpoint->settings.text, settings.text))
        g_ptr_array_add(rows, g_steal_pointer(&checkpoint));
}

/* The inputs in their order, then what other runs have finished. */
static GPtrArray *gather_rows(const SlBatchFolder *folder, SlDigest settings)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)sl_checkpoint_free);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < folder->inputs->len; i++) {
        char *path = g_array_index(folder->inputs, SlBatchInput, i).checkpoint_path;
        g_hash_table_add(own, path);
        take_checkpoint(rows, path, settings);
    }
    guint own_rows = rows->len;
    g_autoptr(GPtrArray) names = sl_folder_list(folder->checkpoints, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder->checkpoints, names->pdata[i], NULL);
        if (!g_hash_table_contains(own, path))
            take_checkpoint(rows, path, settings);
    }
    for (guint i = rows->len; i-- > own_rows;)
        if (((SlCheckpoint *)rows->pdata[i])->error)
            g_ptr_array_remove_index_fast(rows, i);
    if (rows->len > own_rows)
        qsort(rows->pdata + own_rows, rows->len - own_rows, sizeof(void *), compare_inputs);
    return rows;
}

static void append_text(GString *csv, const char *text, const char *end)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    sl_csv_append_text(csv, valid);
    g_string_append(csv, end);
}

static void append_row(GString *csv, const SlCheckpoint *row, const GPtrArray *columns)
{
    append_text(csv, row->input, ",");
    append_text(csv, row->error ? "failed" : "done", ",");
    append_text(csv, row->files->len > 0 ? row->files->pdata[0] : NULL, ",");
    for (guint i = 0, at; i < columns->len; i++) {
        if (g_ptr_array_find_with_equal_func(row->columns, columns->pdata[i], g_str_equal, &at))
            g_string_append(csv, row->values->pdata[at]);
        g_string_append_c(csv, ',');
    }
    g_autoptr(GString) warnings = g_string_new(NULL);
    for (guint i = 0; i < row->warnings->len; i++)
        g_string_append_printf(warnings, i > 0 ? " | %s" : "%s", (char *)row->warnings->pdata[i]);
    append_text(csv, warnings->str, ",");
    append_text(csv, row->error, "\r\n");
}

static char *format_summary(const SlBatchFolder *folder, SlDigest settings)
{
    g_autoptr(GPtrArray) rows = gather_rows(folder, settings);
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    GString *csv = g_string_new("input,status,output,");
    for (guint i = 0; i < rows->len; i++) {
        const GPtrArray *names = ((const SlCheckpoint *)rows->pdata[i])->columns;
        for (guint j = 0; j < names->len; j++) {
            if (g_ptr_array_find_with_equal_func(columns, names->pdata[j], g_str_equal, NULL))
                continue;
            g_ptr_array_add(columns, names->pdata[j]);
            append_text(csv, names->pdata[j], ",");
        }
    }
    g_string_append(csv, "warnings,error\r\n");
    for (guint i = 0; i < rows->len; i++)
        append_row(csv, rows->pdata[i], columns);
    return g_string_free(csv, FALSE);
}

/* Each process looks again after it has written. So the last to write has seen every checkpoint:
 * one that came later would bring a later summary. */
bool sl_batch_folder_summarize(const SlBatchFolder *folder, SlDigest settings, GError **error)
{
    g_autofree char *path = sl_batch_folder_file(folder, SL_SUMMARY_NAME, "csv"), *written = NULL;
    for (;;) {
        g_autofree char *text = format_summary(folder, settings);
        if (g_strcmp0(text, written) == 0)
            return true;
        g_autoptr(SlOutput) output = sl_output_new(path, error);
        if (!output || !sl_output_write_text(output, text, error) ||
            !sl_output_commit(output, error))
            return false;
        g_free(written);
        written = g_steal_pointer(&text);
    }
}
