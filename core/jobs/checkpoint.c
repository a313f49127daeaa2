#include "core/jobs/checkpoint.h"

#include "core/io/common/file.h"
#include "core/io/common/output.h"

#include <errno.h>

#define GROUP "Slicelens receipt"
#define FORMAT_VERSION 1

static const char *const list_keys[] = {"files", "fingerprints", "columns", "values", "warnings"};
#define LISTS_OF(checkpoint)                                                                       \
    {                                                                                              \
        (checkpoint)->files, (checkpoint)->fingerprints, (checkpoint)->columns,                    \
            (checkpoint)->values, (checkpoint)->warnings                                           \
    }

SlCheckpoint *sl_checkpoint_new(const char *input, SlDigest settings, SlDigest content)
{
    SlCheckpoint *checkpoint = g_new(SlCheckpoint, 1);
    *checkpoint = (SlCheckpoint){.settings = settings,
                                 .content = content,
                                 .input = g_strdup(input),
                                 .files = g_ptr_array_new_with_free_func(g_free),
                                 .fingerprints = g_ptr_array_new_with_free_func(g_free),
                                 .columns = g_ptr_array_new_with_free_func(g_free),
                                 .values = g_ptr_array_new_with_free_func(g_free),
                                 .warnings = g_ptr_array_new_with_free_func(g_free)};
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

SlCheckpoint *sl_checkpoint_load(const char *path)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL) ||
        g_key_file_get_integer(file, GROUP, "version", NULL) != FORMAT_VERSION)
        return NULL;
    g_autoptr(SlCheckpoint) checkpoint =
        sl_checkpoint_new(NULL, get_digest(file, "settings"), get_digest(file, "content"));
    checkpoint->input = get_text(file, "input");
    checkpoint->name = get_text(file, "name");
    checkpoint->error = get_text(file, "error");
    GPtrArray *lists[] = LISTS_OF(checkpoint);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (!get_list(file, list_keys[i], lists[i]))
            return NULL;
    bool is_whole = checkpoint->input && checkpoint->files->len == checkpoint->fingerprints->len &&
                    checkpoint->columns->len == checkpoint->values->len &&
                    !(checkpoint->name && strchr(checkpoint->name, G_DIR_SEPARATOR));
    for (guint i = 0; i < checkpoint->files->len; i++)
        is_whole &= !strchr(checkpoint->files->pdata[i], G_DIR_SEPARATOR);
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
    g_autoptr(SlOutput) output = sl_output_new(path, error);
    return output && sl_output_write_text(output, file->str, error) &&
           sl_output_commit(output, error);
}

static char *fingerprint_of(const char *path)
{
    return g_strdup_printf("%llx", (unsigned long long)sl_path_fingerprint(path));
}

void sl_checkpoint_add_file(SlCheckpoint *checkpoint, const char *path)
{
    g_ptr_array_add(checkpoint->files, g_path_get_basename(path));
    g_ptr_array_add(checkpoint->fingerprints, fingerprint_of(path));
}

bool sl_checkpoint_finds_file(const SlCheckpoint *checkpoint, guint index, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, checkpoint->files->pdata[index], NULL);
    g_autofree char *fingerprint = fingerprint_of(path);
    return g_str_equal(fingerprint, checkpoint->fingerprints->pdata[index]);
}

bool sl_checkpoint_vouches(const SlCheckpoint *checkpoint, SlDigest settings, SlDigest content)
{
    return checkpoint && !checkpoint->error &&
           g_str_equal(checkpoint->settings.text, settings.text) &&
           g_str_equal(checkpoint->content.text, content.text);
}

const char *sl_checkpoint_cause(const SlCheckpoint *checkpoint, const char *message)
{
    g_autofree char *subject = g_strconcat(checkpoint->input, ": ", NULL);
    return message + (g_str_has_prefix(message, subject) ? strlen(subject) : 0);
}

bool sl_make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           sl_fail(error, SL_ERROR_IO, _("%s: the folder cannot be made: %s"), path,
                   g_strerror(errno));
}
