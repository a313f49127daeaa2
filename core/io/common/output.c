#include "core/io/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct SlOutput {
    char *path;
    char *target; /* the path with links followed, so that a link stays a link */
    char *temporary_path;
    int descriptor;
    bool is_stream; /* a pipe or a device, which is written in place */
    bool is_closed, is_committed;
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

/* Removes what killed processes of this machine left. A run of outputs looks only once. */
static void remove_leftovers(const char *folder, const char *prefix)
{
    static atomic_uint last_folder;
    if (atomic_exchange(&last_folder, g_str_hash(folder)) == g_str_hash(folder))
        return;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        pid_t writer = (pid_t)g_ascii_strtoll(name + strlen(prefix), NULL, 10);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (writer > 0 && getpgid(writer) < 0 && errno == ESRCH)
            g_unlink(path);
    }
}

static bool create_temporary(SlOutput *output, const GStatBuf *existing)
{
    if (existing && g_access(output->path, W_OK) != 0)
        return false;
    char *resolved = realpath(output->path, NULL);
    output->target = g_strdup(resolved ? resolved : output->path);
    free(resolved);

    g_autofree char *folder = g_path_get_dirname(output->target);
    g_autofree char *prefix = own_prefix();
    remove_leftovers(folder, prefix);
    output->temporary_path = g_strdup_printf("%s/%s%d-XXXXXX", folder, prefix, (int)getpid());
    output->descriptor = g_mkstemp_full(output->temporary_path, O_RDWR | O_CLOEXEC, 0666);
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

void sl_output_free(SlOutput *output)
{
    if (!output)
        return;
    if (output->descriptor >= 0)
        close(output->descriptor);
    if ((output->descriptor >= 0 || output->is_closed) && !output->is_committed &&
        !output->is_stream)
        g_unlink(output->temporary_path);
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

/* Else a power cut soon after the rename could leave neither the old content nor the new. */
static bool sync_if_replacing(const SlOutput *output)
{
    return !g_file_test(output->target, G_FILE_TEST_EXISTS) || fsync(output->descriptor) == 0 ||
           errno == EINVAL;
}

bool sl_output_close(SlOutput *output, GError **error)
{
    if (output->is_closed)
        return true;
    if (!output->is_stream && !sync_if_replacing(output))
        return fail_with_errno(output, error);
    int descriptor = output->descriptor;
    output->descriptor = -1;
    output->is_closed = true;
    /* Closing reports what a network file system has put off, such as a full disk. */
    return close(descriptor) == 0 || fail_with_errno(output, error);
}

bool sl_output_commit(SlOutput *output, GError **error)
{
    if (!sl_output_close(output, error))
        return false;
    if (!output->is_stream && g_rename(output->temporary_path, output->target) != 0)
        return fail_with_errno(output, error);
    output->is_committed = true;
    return true;
}
