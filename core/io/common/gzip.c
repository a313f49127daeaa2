#include "core/io/common/gzip.h"

#include "core/io/common/format.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_BYTES (1 << 18)
#define MAX_UNPACKED_GB 16

bool sl_file_is_gzip(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "\x1f\x8b\x08", 3);
}

static bool fail_unpacking(const SlFile *file, GError **error)
{
    return sl_fail(error, SL_ERROR_IO, _("%s: cannot be unpacked into %s: %s"), file->path,
                   g_get_tmp_dir(), g_strerror(errno));
}

static bool write_all(int descriptor, const char *bytes, ssize_t size)
{
    for (ssize_t done = 0; done < size;) {
        ssize_t written = write(descriptor, bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}

static bool copy_content(SlFile *file, gzFile packed, bool start_only, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    file->size = 0;
    for (int got; (got = gzread(packed, block, BLOCK_BYTES)) > 0;) {
        if (!write_all(file->descriptor, block, got))
            return fail_unpacking(file, error);
        file->size += got;
        if (start_only)
            return true;
        if (file->size > (int64_t)MAX_UNPACKED_GB << 30)
            return sl_fail(error, SL_ERROR_DATA, _("%s: holds more than %d GB; unpack it first"),
                           file->path, MAX_UNPACKED_GB);
    }
    int status = Z_OK;
    gzerror(packed, &status);
    if (status == Z_BUF_ERROR)
        return sl_fail_truncated(file->path, error);
    return status == Z_OK ||
           sl_fail(error, SL_ERROR_DATA, _("%s: the gzip data is damaged"), file->path);
}

bool sl_file_unpack(SlFile *file, bool start_only, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "slicelens-XXXXXX", NULL);
    int copy = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (copy < 0)
        return fail_unpacking(file, error);
    g_unlink(path);
    gzFile packed = gzdopen(file->descriptor, "rb");
    if (!packed) {
        close(copy);
        return sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), file->path);
    }
    file->descriptor = copy;
    file->is_unpacked = true;
    bool done = copy_content(file, packed, start_only, error);
    gzclose(packed);
    return done;
}
