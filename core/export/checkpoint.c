#include "core/export/checkpoint.h"

#include "core/io/common/file.h"
#include "core/io/common/pattern.h"
#include "core/io/common/tree.h"

#include <glib/gstdio.h>

#define GROUP "Slicelens receipt"
#define FORMAT_VERSION 2
#define LISTS_IN_VERSION_1 5

static const char *const list_keys[] = {
    "files",     "fingerprints",          "columns", "values", "warnings",
    "inherited", "inherited-fingerprints"};
#define LISTS_OF(of)                                                                               \
    {                                                                                              \
        (of)->files.names, (of)->files.fingerprints, (of)->columns, (of)->values, (of)->warnings,  \
            (of)->inherited.names, (of)->inherited.fingerprints                                    \
    }

static GPtrArray *new_list(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

SlCheckpoint *sl_checkpoint_new(const char *input, SlDigest settings, SlDigest content)
{
    SlCheckpoint *checkpoint = g_new(SlCheckpoint, 1);
    *checkpoint = (SlCheckpoint){.settings = settings,
                                 .content = content,
                                 .input = g_strdup(input),
                                 .files = {new_list(), new_list()},
                                 .inherited = {new_list(), new_list()},
                                 .columns = new_list(),
                                 .values = new_list(),
                                 .warnings = new_list()};
    return checkpoint;
}

void sl_checkpoint_free(SlCheckpoint *checkpoint)
{
    if (!checkpoint)
        return;
    GPtrArray *lists[] = LISTS_OF(checkpoint);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(checkpoint->input);
    g_free(checkpoint->name);
    g_free(checkpoint->error);
    g_free(checkpoint);
}

/* Texts are escaped as in a URI, since a file's name need not be UTF-8. */
static char *escape(const char *text)
{
    return g_uri_escape_string(text, "/:,", FALSE);
}

static char *get_text(GKeyFile *file, const char *key)
{
    g_autofree char *escaped = g_key_file_get_value(file, GROUP, key, NULL);
    return g_uri_unescape_string(escaped, NULL);
}

static SlDigest get_digest(GKeyFile *file, const char *key)
{
    SlDigest digest;
    g_autofree char *text = get_text(file, key);
    g_strlcpy(digest.text, text ? text : "", sizeof digest.text);
    return digest;
}

static bool get_list(GKeyFile *file, const char *key, GPtrArray *list)
{
    g_auto(GStrv) items = g_key_file_get_string_list(file, GROUP, key, NULL, NULL);
    for (char **item = items; item && *item; item++) {
        char *text = g_uri_unescape_string(*item, NULL);
        if (!text)
            return false;
        g_ptr_array_add(list, text);
    }
    return items != NULL;
}

/* No name leads out of its folder. */
static bool are_valid(const SlWrittenFiles *files)
{
    for (guint i = 0; i < files->names->len; i++)
        if (sl_matches("(^|/)\\.{0,2}(/|\\z)", files->names->pdata[i]))
            return false;
    return files->names->len == files->fingerprints->len;
}

SlCheckpoint *sl_checkpoint_load(const char *path)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL))
        return NULL;
    int version = g_key_file_get_integer(file, GROUP, "version", NULL);
    if (version < 1 || version > FORMAT_VERSION)
        return NULL;
    g_autoptr(SlCheckpoint) checkpoint =
        sl_checkpoint_new(NULL, get_digest(file, "settings"), get_digest(file, "content"));
    checkpoint->work = get_digest(file, "work");
    checkpoint->input = get_text(file, "input");
    checkpoint->name = get_text(file, "name");
    checkpoint->error = get_text(file, "error");
    GPtrArray *lists[] = LISTS_OF(checkpoint);
    for (size_t i = 0; i < (version == 1 ? LISTS_IN_VERSION_1 : G_N_ELEMENTS(lists)); i++)
        if (!get_list(file, list_keys[i], lists[i]))
            return NULL;
    bool is_whole = checkpoint->input && are_valid(&checkpoint->files) &&
                    are_valid(&checkpoint->inherited) &&
                    checkpoint->columns->len == checkpoint->values->len &&
                    !(checkpoint->name && strchr(checkpoint->name, G_DIR_SEPARATOR));
    return is_whole ? g_steal_pointer(&checkpoint) : NULL;
}

static void put_text(GString *file, const char *key, const char *text)
{
    g_autofree char *escaped = text ? escape(text) : NULL;
    if (escaped)
        g_string_append_printf(file, "%s=%s\n", key, escaped);
}

bool sl_checkpoint_save(const SlCheckpoint *checkpoint, const char *path, GError **error)
{
    g_autoptr(GString) file = g_string_new("[" GROUP "]\n");
    put_text(file, "version", G_STRINGIFY(FORMAT_VERSION));
    put_text(file, "settings", checkpoint->settings.text);
    put_text(file, "content", checkpoint->content.text);
    put_text(file, "work", checkpoint->work.text);
    put_text(file, "input", checkpoint->input);
    put_text(file, "name", checkpoint->name);
    put_text(file, "error", checkpoint->error);
    GPtrArray *lists[] = LISTS_OF(checkpoint);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_string_append_printf(file, "%s=", list_keys[i]);
        for (guint item = 0; item < lists[i]->len; item++) {
            g_autofree char *escaped = escape(lists[i]->pdata[item]);
            g_string_append_printf(file, "%s;", escaped);
        }
        g_string_append_c(file, '\n');
    }
    return sl_save_text(path, file->str, error);
}

char *sl_fingerprint_format(uint64_t fingerprint)
{
    return g_strdup_printf("%llx", (unsigned long long)fingerprint);
}

/* Renaming keeps the size and the time of change. A shard owns only its own files of a store. */
void sl_checkpoint_add_output(SlCheckpoint *checkpoint, const SlOutput *output)
{
    g_autofree char *name = g_path_get_basename(sl_output_path(output));
    const char *temporary = sl_output_temporary_path(output);
    g_autoptr(GPtrArray) files =
        sl_output_keeps_other_files(output) ? sl_tree_list(temporary, NULL) : NULL;
    for (guint i = 0; i < (files ? files->len : 1); i++) {
        const char *inner = files ? files->pdata[i] : NULL;
        g_autofree char *path = g_build_filename(temporary, inner, NULL);
        g_ptr_array_add(checkpoint->files.names, g_build_filename(name, inner, NULL));
        g_ptr_array_add(checkpoint->files.fingerprints,
                        sl_fingerprint_format(sl_tree_fingerprint(path)));
    }
}

bool sl_written_file_is_in(const SlWrittenFiles *files, guint index, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, files->names->pdata[index], NULL);
    uint64_t found = sl_tree_fingerprint(path);
    g_autofree char *fingerprint = sl_fingerprint_format(found);
    return found != 0 && g_str_equal(fingerprint, files->fingerprints->pdata[index]);
}

static void copy_unchanged(SlWrittenFiles *to, const SlWrittenFiles *from, const char *folder)
{
    for (guint i = 0; i < from->names->len; i++) {
        if (!sl_written_file_is_in(from, i, folder))
            continue;
        g_ptr_array_add(to->names, g_strdup(from->names->pdata[i]));
        g_ptr_array_add(to->fingerprints, g_strdup(from->fingerprints->pdata[i]));
    }
}

void sl_checkpoint_inherit(SlCheckpoint *checkpoint, const SlCheckpoint *earlier,
                           const char *folder)
{
    if (!earlier)
        return;
    copy_unchanged(&checkpoint->inherited, &earlier->files, folder);
    copy_unchanged(&checkpoint->inherited, &earlier->inherited, folder);
}

static bool has_file(const SlWrittenFiles *files, const char *path)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    for (guint i = 0; i < files->names->len; i++)
        if (g_str_equal(files->names->pdata[i], name) && sl_written_file_is_in(files, i, folder))
            return true;
    return false;
}

bool sl_checkpoint_owns(const SlCheckpoint *checkpoint, const char *path)
{
    return checkpoint &&
           (has_file(&checkpoint->files, path) || has_file(&checkpoint->inherited, path));
}

static void remove_unchanged(const SlWrittenFiles *files, const char *folder)
{
    for (guint i = 0; i < files->names->len; i++)
        if (sl_written_file_is_in(files, i, folder))
            sl_tree_remove_file(folder, files->names->pdata[i]);
}

void sl_checkpoint_discard(const SlCheckpoint *checkpoint, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    remove_unchanged(&checkpoint->files, folder);
    remove_unchanged(&checkpoint->inherited, folder);
    g_unlink(path);
    g_rmdir(folder);
}

bool sl_checkpoint_matches(const SlCheckpoint *checkpoint, SlDigest settings, SlDigest content)
{
    return checkpoint && !checkpoint->error && sl_digest_equal(checkpoint->settings, settings) &&
           sl_digest_equal(checkpoint->content, content);
}

const char *sl_checkpoint_cause(const SlCheckpoint *checkpoint, const char *message)
{
    g_autofree char *subject = g_strconcat(checkpoint->input, ": ", NULL);
    return message + (g_str_has_prefix(message, subject) ? strlen(subject) : 0);
}

bool sl_fail_not_owned(const char *path, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA,
                   _("%s: no run is known to have written this, or it was changed since; move it "
                     "away or choose another folder"),
                   path);
}
