#include "core/io/common/output.h"

#include "core/io/common/file.h"
#include "core/io/common/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINKS 40 /* as Linux follows */

struct SlOutput {
    char *path;
    char *target; /* the path with links followed, so that a link stays a link */
    char *temporary_path;
    int descriptor;
    bool is_stream; /* a pipe or a device, which is written in place */
    bool is_closed, is_committed;
    bool is_folder;
    SlCheckReplaceable check;
};

static bool fail_with_errno(const SlOutput *output, GError **error)
{
    return sl_fail(error, SL_ERROR_IO, _("%s: cannot be written: %s"), output->path,
                   g_strerror(errno));
}

/* Names this machine and its space of process numbers, which a container has to itself. */
static char *own_prefix(void)
{
    g_autofree char *space = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *machine = g_strconcat(g_get_host_name(), space, NULL);
    return g_strdup_printf(".slicelens-%08x-", g_str_hash(machine));
}

static bool is_first_visit(const char *folder)
{
    static GMutex lock;
    static GHashTable *visited;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!visited)
        visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return g_hash_table_add(visited, g_strdup(folder));
}

/* Removes what killed processes of this machine left. A listing for every output would take time
 * with the square of their number, so each folder is listed once. */
static void remove_leftovers(const char *folder, const char *prefix)
{
    if (!is_first_visit(folder))
        return;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        pid_t writer = (pid_t)g_ascii_strtoll(name + strlen(prefix), NULL, 10);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (writer > 0 && getpgid(writer) < 0 && errno == ESRCH)
            sl_tree_remove(path);
    }
}

/* Also where the last link leads to a file that does not exist yet. */
static char *follow_links(const char *path)
{
    g_autofree char *end = g_strdup(path);
    for (int hops = 0;; hops++) {
        g_autofree char *parent = g_path_get_dirname(end), *name = g_path_get_basename(end);
        g_autofree char *folder = sl_path_resolve(parent);
        g_autofree char *link = g_file_read_link(end, NULL);
        if (!link || hops == MAX_LINKS)
            return g_str_has_suffix(end, G_DIR_SEPARATOR_S) ? g_steal_pointer(&end)
                                                            : g_build_filename(folder, name, NULL);
        g_free(end);
        end = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
}

char *sl_output_identity(const char *path)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0)
        return follow_links(path);
    return S_ISREG(status.st_mode) ? g_strdup_printf("%llx:%llx", (unsigned long long)status.st_dev,
                                                     (unsigned long long)status.st_ino)
                                   : g_canonicalize_filename(path, NULL);
}

static bool create_temporary(SlOutput *output, const GStatBuf *existing)
{
    if (existing && g_access(output->path, W_OK) != 0)
        return false;
    output->target = follow_links(output->path);
    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *prefix = own_prefix();
    remove_leftovers(folder, prefix);
    output->temporary_path = g_strdup_printf("%s/%s%d-XXXXXX", folder, prefix, (int)getpid());
    if (!output->is_folder)
        output->descriptor = g_mkstemp_full(output->temporary_path, O_RDWR | O_CLOEXEC, 0666);
    else if (g_mkdtemp_full(output->temporary_path, 0777))
        output->descriptor = g_open(output->temporary_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    if (output->descriptor >= 0 && existing)
        fchmod(output->descriptor, existing->st_mode & 0777); /* some file systems have no modes */
    return output->descriptor >= 0;
}

SlOutput *sl_output_new(const char *path, GError **error)
{
    g_autoptr(SlOutput) output = g_new0(SlOutput, 1);
    output->path = g_strdup(path);
    output->descriptor = -1;

    GStatBuf status;
    bool exists = g_stat(path, &status) == 0;
    output->is_stream = exists && !S_ISREG(status.st_mode);
    if (output->is_stream) {
        output->temporary_path = g_strdup(path);
        output->descriptor = g_open(path, O_WRONLY | O_CLOEXEC, 0);
    } else if (exists || (errno == ENOENT && *path)) {
        create_temporary(output, exists ? &status : NULL);
    }
    if (output->descriptor < 0) {
        fail_with_errno(output, error);
        return NULL;
    }
    return g_steal_pointer(&output);
}

SlOutput *sl_output_new_folder(const char *path, SlCheckReplaceable check, GError **error)
{
    g_autoptr(SlOutput) output = g_new(SlOutput, 1);
    *output = (SlOutput){.path = g_strndup(path, strlen(path) - g_str_has_suffix(path, "/")),
                         .descriptor = -1,
                         .is_folder = true,
                         .check = check};
    GStatBuf status;
    bool exists = g_stat(output->path, &status) == 0;
    if (exists && check && !check(output->path, error))
        return NULL;
    return create_temporary(output, exists ? &status : NULL) || fail_with_errno(output, error)
               ? g_steal_pointer(&output)
               : NULL;
}

bool sl_output_keeps_other_files(const SlOutput *output)
{
    return output->is_folder && !output->check;
}

void sl_output_keep_other_files(SlOutput *output)
{
    output->check = NULL;
}

void sl_output_free(SlOutput *output)
{
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if ((output->descriptor >= 0 || output->is_closed) && !output->is_committed &&
        !output->is_stream)
        sl_tree_remove(output->temporary_path);
    g_free(output->path);
    g_free(output->target);
    g_free(output->temporary_path);
    g_free(output);
}

const char *sl_output_path(const SlOutput *output)
{
    return output->path;
}

const char *sl_output_temporary_path(const SlOutput *output)
{
    return output->temporary_path;
}

bool sl_output_write(SlOutput *output, const void *bytes, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(output->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_with_errno(output, error);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

bool sl_output_write_text(SlOutput *output, const char *text, GError **error)
{
    return sl_output_write(output, text, strlen(text), error);
}

bool sl_output_rewrite_start(SlOutput *output, const void *bytes, size_t size, GError **error)
{
    return pwrite(output->descriptor, bytes, size, 0) == (ssize_t)size ||
           fail_with_errno(output, error);
}

/* Else a power cut soon after the rename could leave neither the old content nor the new. */
static bool sync_if_replacing(const SlOutput *output)
{
    return !g_file_test(output->target, G_FILE_TEST_EXISTS) ||
           (output->is_folder ? syncfs : fsync)(output->descriptor) == 0 || errno == EINVAL;
}

bool sl_output_close(SlOutput *output, GError **error)
{
    if (output->is_closed)
        return true;
    if (!output->is_stream && !sync_if_replacing(output))
        return fail_with_errno(output, error);
    /* The run may have taken hours. */
    if (output->check && g_file_test(output->target, G_FILE_TEST_EXISTS) &&
        !output->check(output->path, error))
        return false;
    int descriptor = output->descriptor;
    output->descriptor = -1;
    output->is_closed = true;
    /* Closing reports what a network file system has put off, such as a full disk. */
    return close(descriptor) == 0 || fail_with_errno(output, error);
}

/* Some network file systems cannot exchange two names at once. Leaves the older at `new`. */
static bool exchange(const char *new, const char *target)
{
    if (renameat2(AT_FDCWD, new, AT_FDCWD, target, RENAME_EXCHANGE) == 0)
        return true;
    g_autofree char *aside = g_strconcat(target, ".replaced", NULL);
    if (g_rename(target, aside) != 0)
        return false;
    bool is_placed = g_rename(new, target) == 0;
    return g_rename(aside, is_placed ? new : target) == 0 && is_placed;
}

static bool take_place(const SlOutput *output)
{
    if (g_rename(output->temporary_path, output->target) == 0)
        return true;
    if (!output->is_folder || (errno != ENOTEMPTY && errno != EEXIST) ||
        !(output->check ? exchange : sl_tree_move_into)(output->temporary_path, output->target))
        return false;
    sl_tree_remove(output->temporary_path);
    return true;
}

bool sl_output_commit(SlOutput *output, GError **error)
{
    if (!sl_output_close(output, error))
        return false;
    if (!output->is_stream && !take_place(output))
        return fail_with_errno(output, error);
    output->is_committed = true;
    return true;
}

bool sl_save_text(const char *path, const char *text, GError **error)
{
    g_autoptr(SlOutput) output = sl_output_new(path, error);
    return output && sl_output_write_text(output, text, error) && sl_output_commit(output, error);
}
