#include "core/jobs/batch-folder.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Leaves room for a digest and an extension in the 255 bytes of a file's name. */
#define MAX_NAME_BYTES 220
/* The most folders that are put before a name to tell it from another. */
#define MAX_FOLDERS 4

static SlBatchInput *input_at(const SlBatchFolder *folder, guint index)
{
    return &g_array_index(folder->inputs, SlBatchInput, index);
}

static void clear_input(void *data)
{
    SlBatchInput *input = data;
    g_free(input->identity);
    g_free(input->name);
    g_free(input->checkpoint_path);
}

/* As "scan", or with two folders and the extension "monday-left-scan-h5". */
static char *make_name(const char *given, int folders, bool keeps_extension)
{
    g_autofree char *path = g_canonicalize_filename(given, NULL);
    char *start = strrchr(path, G_DIR_SEPARATOR);
    if (g_str_has_suffix(start, ".gz") && !keeps_extension)
        *strrchr(start, '.') = '\0';
    char *dot = g_file_test(given, G_FILE_TEST_IS_DIR) ? NULL : strrchr(start, '.');
    if (dot && dot > start + 1)
        *dot = keeps_extension ? '-' : '\0';
    for (int i = 0; i < folders && start > path; i++)
        start = memrchr(path, G_DIR_SEPARATOR, (size_t)(start - path));
    start += strspn(start, G_DIR_SEPARATOR_S ".");
    g_autofree char *cut = g_strndup(*start ? start : "input", MAX_NAME_BYTES);
    return g_strdelimit(g_utf8_make_valid(cut, -1), G_DIR_SEPARATOR_S ":", '-');
}

/* Some file systems take no notice of letter case. */
static char *fold(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return g_utf8_casefold(valid, -1);
}

/* Says for each of the inputs whether another has the same one of `names`, and frees those. */
static bool *find_twins(GPtrArray *names)
{
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool *is_twin = g_new0(bool, names->len);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        char *folded = fold(name);
        bool *other = g_hash_table_lookup(first, folded);
        if (other)
            *other = is_twin[i] = true;
        g_hash_table_insert(first, folded, &is_twin[i]);
    }
    g_ptr_array_unref(names);
    return is_twin;
}

static void choose_names(const SlBatchFolder *folder)
{
    guint count = folder->inputs->len;
    GPtrArray *long_names = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(long_names, make_name(input_at(folder, i)->given, MAX_FOLDERS, false));
    g_autofree bool *needs_extension = find_twins(long_names);
    g_autofree bool *is_twin = NULL;
    for (int folders = 0; folders <= MAX_FOLDERS; folders++) {
        GPtrArray *names = g_ptr_array_new();
        for (guint i = 0; i < count; i++) {
            SlBatchInput *input = input_at(folder, i);
            if (!is_twin || is_twin[i]) {
                g_free(input->name);
                input->name = make_name(input->given, folders, needs_extension[i]);
            }
            g_ptr_array_add(names, g_strdup(input->name));
        }
        g_free(is_twin);
        is_twin = find_twins(names);
    }
}

SlBatchFolder *sl_batch_folder_open(const char *path, const char *const *inputs, GError **error)
{
    g_autoptr(SlBatchFolder) folder = g_new(SlBatchFolder, 1);
    *folder = (SlBatchFolder){
        .path = path,
        .checkpoints = g_build_filename(path, ".slicelens", "receipts", NULL),
        .claims = g_build_filename(path, ".slicelens", "names", NULL),
        .inputs = g_array_new(FALSE, FALSE, sizeof(SlBatchInput)),
        .identities = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_array_set_clear_func(folder->inputs, clear_input);
    for (; *inputs; inputs++) {
        g_autofree char *identity = sl_input_identity(*inputs);
        if (g_hash_table_contains(folder->identities, identity))
            continue;
        char *checkpoint =
            g_build_filename(folder->checkpoints, sl_digest_text(identity).text, NULL);
        SlBatchInput input = {*inputs, g_steal_pointer(&identity), NULL, checkpoint};
        g_hash_table_add(folder->identities, input.identity);
        g_array_append_val(folder->inputs, input);
    }
    choose_names(folder);
    return sl_make_folder(path, error) && sl_make_folder(folder->checkpoints, error) &&
                   sl_make_folder(folder->claims, error)
               ? g_steal_pointer(&folder)
               : NULL;
}

void sl_batch_folder_free(SlBatchFolder *folder)
{
    g_hash_table_unref(folder->identities);
    g_array_unref(folder->inputs);
    g_free(folder->checkpoints);
    g_free(folder->claims);
    g_free(folder);
}

char *sl_batch_folder_file(const SlBatchFolder *folder, const char *name, const char *extension)
{
    g_autofree char *file = g_strconcat(name, ".", extension, NULL);
    return g_build_filename(folder->path, file, NULL);
}

static bool would_harm(const SlBatchFolder *folder, const char *name, const char *const *extensions,
                       bool is_owned)
{
    for (; *extensions; extensions++) {
        g_autofree char *path = sl_batch_folder_file(folder, name, *extensions);
        g_autofree char *identity = sl_input_identity(path);
        if (g_hash_table_contains(folder->identities, identity) ||
            (!is_owned && g_file_test(path, G_FILE_TEST_EXISTS)))
            return true;
    }
    return false;
}

/* A claim is a file that names its owner. Only one process can create it. */
static bool try_claim(const SlBatchFolder *folder, const SlBatchInput *input, const char *name,
                      const char *const *extensions)
{
    g_autofree char *folded = fold(name), *owner = NULL;
    g_autofree char *path = g_build_filename(folder->claims, sl_digest_text(folded).text, NULL);
    bool is_owned =
        g_file_get_contents(path, &owner, NULL, NULL) && g_str_equal(owner, input->identity);
    if (g_str_equal(folded, SL_SUMMARY_NAME) || would_harm(folder, name, extensions, is_owned))
        return false;
    if (is_owned)
        return true;
    int descriptor = g_open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool is_written = write(descriptor, input->identity, strlen(input->identity)) > 0;
    if (close(descriptor) == 0 && is_written)
        return true;
    g_unlink(path);
    return false;
}

char *sl_batch_folder_claim(const SlBatchFolder *folder, const SlBatchInput *input,
                            const char *earlier, const char *const *extensions, GError **error)
{
    g_autofree char *unique =
        g_strdup_printf("%s-%.8s", input->name, sl_digest_text(input->identity).text);
    const char *names[] = {earlier, input->name, unique};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && try_claim(folder, input, names[i], extensions))
            return g_strdup(names[i]);
    sl_fail(error, SL_ERROR_IO, _("%s: the names %s and %s are taken, or cannot be written"),
            folder->path, input->name, unique);
    return NULL;
}
