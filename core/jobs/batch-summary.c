#include "core/jobs/batch-summary.h"

#include "core/io/common/file.h"
#include "core/io/text/csv.h"
#include "core/recipe/reads.h"

static int compare_inputs(const void *a, const void *b)
{
    return strcmp((*(SlCheckpoint *const *)a)->input, (*(SlCheckpoint *const *)b)->input);
}

static void take_checkpoint(GPtrArray *rows, const char *path, SlDigest settings)
{
    g_autoptr(SlCheckpoint) checkpoint = sl_checkpoint_load(path);
    if (checkpoint && sl_digest_equal(checkpoint->settings, settings))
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

static void append_first_cells(GString *csv, const SlCheckpoint *row)
{
    append_text(csv, row->input, ",");
    append_text(csv, row->error ? "failed" : "done", ",");
    append_text(csv, row->files.names->len > 0 ? row->files.names->pdata[0] : NULL, ",");
}

static void append_row(GString *csv, const SlCheckpoint *row, const GPtrArray *columns)
{
    append_first_cells(csv, row);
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

static char *format_summary(const GPtrArray *rows)
{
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

/* Past the first of so many `ends` that stand outside quotes. */
static const char *skip_cells(const char *at, char end, int ends)
{
    for (bool is_quoted = false; *at && ends > 0; at++) {
        is_quoted ^= *at == '"';
        ends -= *at == end && !is_quoted;
    }
    return at;
}

/* True if the text is exactly what some of the checkpoints give. Beside those of version 1, which
 * left no digests, this is what shows a summary to be a batch's own. */
static bool follows_from_checkpoints(const SlBatchFolder *folder, const char *text)
{
    g_autoptr(GHashTable) by_start =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)sl_checkpoint_free);
    g_autoptr(GPtrArray) names = sl_folder_list(folder->checkpoints, NULL);
    for (guint i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder->checkpoints, names->pdata[i], NULL);
        SlCheckpoint *checkpoint = sl_checkpoint_load(path);
        if (!checkpoint)
            continue;
        GString *start = g_string_new(NULL);
        append_first_cells(start, checkpoint);
        g_hash_table_insert(by_start, g_string_free(start, FALSE), checkpoint);
    }
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (const char *row = text; *(row = skip_cells(row, '\n', 1));) {
        g_autofree char *start = g_strndup(row, (size_t)(skip_cells(row, ',', 3) - row));
        SlCheckpoint *checkpoint = g_hash_table_lookup(by_start, start);
        if (!checkpoint)
            return false;
        g_ptr_array_add(rows, checkpoint);
    }
    g_autofree char *expected = format_summary(rows);
    return g_str_equal(expected, text);
}

static char *mark_of(const SlBatchFolder *folder, const char *text)
{
    return g_build_filename(folder->summaries, sl_digest_text(text).text, NULL);
}

static bool leave_mark(const SlBatchFolder *folder, const char *text, GError **error)
{
    g_autofree char *mark = mark_of(folder, text);
    return sl_path_is_taken(mark) ||
           (sl_make_folder(folder->summaries, error) && sl_save_text(mark, "", error));
}

bool sl_batch_summary_check(const SlBatchFolder *folder, GError **error)
{
    g_autofree char *path = sl_batch_folder_file(folder, SL_SUMMARY_NAME, "csv"), *text = NULL;
    if (!sl_path_is_taken(path))
        return true;
    if (!sl_check_not_read(folder->step_reads, path, error))
        return false;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL))
        return sl_fail_not_owned(path, error);
    g_autofree char *mark = mark_of(folder, text);
    if (!sl_path_is_taken(mark) && follows_from_checkpoints(folder, text))
        return leave_mark(folder, text, error);
    /* Another process leaves the mark before it changes a checkpoint. */
    return sl_path_is_taken(mark) || sl_fail_not_owned(path, error);
}

/* Each process looks again after it has written. So the last to write has seen every checkpoint:
 * one that came later would bring a later summary. */
bool sl_batch_summary_write(const SlBatchFolder *folder, SlDigest settings, GError **error)
{
    g_autofree char *path = sl_batch_folder_file(folder, SL_SUMMARY_NAME, "csv"), *written = NULL;
    for (;;) {
        g_autoptr(GPtrArray) rows = gather_rows(folder, settings);
        g_autofree char *text = format_summary(rows);
        if (g_strcmp0(text, written) == 0)
            return true;
        if (!sl_batch_summary_check(folder, error) || !leave_mark(folder, text, error) ||
            !sl_save_text(path, text, error))
            return false;
        g_free(written);
        written = g_steal_pointer(&text);
    }
}
