#include "core/jobs/batch-folder.h"

#include "core/io/common/file.h"
#include "core/recipe/reads.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Leaves room for a digest and an extension in the 255 bytes of a file's name. */
#define MAX_NAME_BYTES 220
/* The most folders that are put before a name to tell it from another. */
#define MAX_FOLDERS 4
#define MAX_NAME_ATTEMPTS 1000

static SlBatchInput *input_at(const SlBatchFolder *folder, guint index)
{
    return &g_array_index(folder->inputs, SlBatchInput, index);
}

static void clear_input(void *data)
{
    SlBatchInput *input = data;
    g_free(input->identity);
    g_free(input->label);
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
    bool is_store = g_str_has_suffix(start, ".zarr");
    char *dot = !is_store && g_file_test(given, G_FILE_TEST_IS_DIR) ? NULL : strrchr(start, '.');
    if (g_str_has_suffix(start, ".ome.zarr") && !keeps_extension)
        dot -= strlen(".ome");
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
static bool *find_duplicates(GPtrArray *names)
{
    g_autoptr(GHashTable) first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool *is_duplicate = g_new0(bool, names->len);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = names->pdata[i];
        char *folded = fold(name);
        bool *other = g_hash_table_lookup(first, folded);
        if (other)
            *other = is_duplicate[i] = true;
        g_hash_table_insert(first, folded, &is_duplicate[i]);
    }
    g_ptr_array_unref(names);
    return is_duplicate;
}

static void choose_names(const SlBatchFolder *folder)
{
    guint count = folder->inputs->len;
    GPtrArray *long_names = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(long_names, make_name(input_at(folder, i)->given, MAX_FOLDERS, false));
    g_autofree bool *needs_extension = find_duplicates(long_names);
    g_autofree bool *is_duplicate = NULL;
    for (int folders = 0; folders <= MAX_FOLDERS; folders++) {
        GPtrArray *names = g_ptr_array_new();
        for (guint i = 0; i < count; i++) {
            SlBatchInput *input = input_at(folder, i);
            if (!is_duplicate || is_duplicate[i]) {
                g_free(input->name);
                input->name = make_name(input->given, folders, needs_extension[i]);
            }
            g_ptr_array_add(names, g_strdup(input->name));
        }
        g_free(is_duplicate);
        is_duplicate = find_duplicates(names);
    }
}

/* Of the inputs that are absolute paths. */
static size_t shared_folder_length(const char *const *inputs)
{
    const char *first = NULL;
    size_t length = 0;
    for (; *inputs; inputs++) {
        const char *input = *inputs;
        if (!g_path_is_absolute(input))
            continue;
        length = first ? length : strlen(input);
        first = first ? first : input;
        while (length > 0 && (strncmp(input, first, length) != 0 ||
                              input[length - 1] != G_DIR_SEPARATOR || !input[length]))
            length--;
    }
    return length;
}

/* A summary is passed on with its results, and a shell turns `~` into a path that names the user.
 */
static char *make_label(const char *given, size_t hidden)
{
    if (!g_path_is_absolute(given))
        return g_strdup(given);
    char *in_home = sl_path_from_home(given);
    if (in_home && strlen(in_home) < strlen(given + hidden))
        return in_home;
    g_free(in_home);
    return g_strdup(given + hidden);
}

SlBatchFolder *sl_batch_folder_new(const char *path, const char *const *inputs, bool hides_folder,
                                   const SlExport *job, const SlOpenOptions *open)
{
    size_t hidden = hides_folder ? shared_folder_length(inputs) : 0;
    SlBatchFolder *folder = g_new(SlBatchFolder, 1);
    *folder = (SlBatchFolder){
        .path = path,
        .checkpoints = g_build_filename(path, ".slicelens", "receipts", NULL),
        .claims = g_build_filename(path, ".slicelens", "names", NULL),
        .summaries = g_build_filename(path, ".slicelens", "summaries", NULL),
        .open = open,
        .step_reads = sl_list_reads(NULL, job->recipe, job->recipe_file),
        .inputs = g_array_new(FALSE, FALSE, sizeof(SlBatchInput)),
        .identities = g_hash_table_new(g_str_hash, g_str_equal),
    };
    g_array_set_clear_func(folder->inputs, clear_input);
    for (; *inputs; inputs++) {
        g_autofree char *identity = sl_path_resolve(*inputs);
        if (g_hash_table_contains(folder->identities, identity))
            continue;
        char *checkpoint =
            g_build_filename(folder->checkpoints, sl_digest_text(identity).text, NULL);
        SlBatchInput input = {*inputs, g_steal_pointer(&identity), make_label(*inputs, hidden),
                              NULL, checkpoint};
        g_hash_table_add(folder->identities, input.identity);
        g_array_append_val(folder->inputs, input);
    }
    choose_names(folder);
    return folder;
}

void sl_batch_folder_free(SlBatchFolder *folder)
{
    g_hash_table_unref(folder->identities);
    g_array_unref(folder->inputs);
    g_free(folder->checkpoints);
    g_free(folder->claims);
    g_free(folder->summaries);
    sl_file_set_free(folder->step_reads);
    g_clear_pointer(&folder->input_reads, sl_file_set_free);
    g_free(folder);
}

char *sl_batch_folder_file(const SlBatchFolder *folder, const char *name, const char *extension)
{
    g_autofree char *file = g_strconcat(name, ".", extension, NULL);
    return g_build_filename(folder->path, file, NULL);
}

bool sl_batch_folder_make(const SlBatchFolder *folder, GError **error)
{
    return sl_make_folder(folder->path, error) && sl_make_folder(folder->checkpoints, error) &&
           sl_make_folder(folder->claims, error) && sl_make_folder(folder->summaries, error);
}

static const SlFileSet *input_reads(SlBatchFolder *folder)
{
    static GMutex lock;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (folder->input_reads)
        return folder->input_reads;
    folder->input_reads = sl_file_set_new();
    for (guint i = 0; i < folder->inputs->len; i++) {
        g_autoptr(SlFileSet) files = sl_source_find_files(input_at(folder, i)->given, folder->open);
        sl_file_set_add_all(folder->input_reads, files, NULL);
    }
    return folder->input_reads;
}

bool sl_batch_folder_may_replace(SlBatchFolder *folder, const SlCheckpoint *earlier,
                                 const char *path)
{
    return sl_checkpoint_owns(earlier, path) && sl_check_not_read(folder->step_reads, path, NULL) &&
           sl_check_not_read(input_reads(folder), path, NULL);
}

static bool would_harm(SlBatchFolder *folder, const SlCheckpoint *earlier, const char *name,
                       const char *const *extensions)
{
    for (; *extensions; extensions++) {
        g_autofree char *path = sl_batch_folder_file(folder, name, *extensions);
        if (sl_path_is_taken(path) ? !sl_batch_folder_may_replace(folder, earlier, path)
                                   : g_hash_table_contains(folder->identities, path))
            return true;
    }
    return false;
}

/* A claim is a file that only one process can create. It holds the digest of its owner's path, or
 * beside checkpoints of version 1 the path itself. */
static bool try_claim(const SlBatchFolder *folder, const SlBatchInput *input, const char *name)
{
    g_autofree char *folded = fold(name), *owner = NULL;
    g_autofree char *path = g_build_filename(folder->claims, sl_digest_text(folded).text, NULL);
    SlDigest own = sl_digest_text(input->identity);
    if (g_str_equal(folded, SL_SUMMARY_NAME))
        return false;
    if (g_file_get_contents(path, &owner, NULL, NULL))
        return g_str_equal(owner, own.text) || g_str_equal(owner, input->identity);
    int descriptor = g_open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return false;
    bool is_written = write(descriptor, own.text, strlen(own.text)) > 0;
    if (close(descriptor) == 0 && is_written)
        return true;
    g_unlink(path);
    return false;
}

static char *name_to_try(const SlBatchInput *input, const SlCheckpoint *earlier, int attempt)
{
    if (attempt < 2)
        return g_strdup(attempt == 0 && earlier && earlier->name ? earlier->name : input->name);
    return g_strdup_printf(attempt == 2 ? "%s-%.8s" : "%s-%.8s-%d", input->name,
                           sl_digest_text(input->identity).text, attempt - 1);
}

char *sl_batch_folder_claim(SlBatchFolder *folder, const SlBatchInput *input,
                            const SlCheckpoint *earlier, const char *const *extensions,
                            GError **error)
{
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS; attempt++) {
        g_autofree char *name = name_to_try(input, earlier, attempt);
        if (!would_harm(folder, earlier, name, extensions) && try_claim(folder, input, name))
            return g_steal_pointer(&name);
    }
    g_autofree char *unique = name_to_try(input, earlier, 2);
    sl_fail(error, SL_ERROR_IO, _("%s: the names %s and %s are taken, or cannot be written"),
            folder->path, input->name, unique);
    return NULL;
}
