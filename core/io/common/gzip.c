#include "core/io/common/gzip.h"

#include "core/io/common/format.h"

#include <bzlib.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_BYTES (1 << 18)
#define MAX_UNPACKED_GB 16
#define ZLIB_OR_GZIP (MAX_WBITS + 32)

bool sl_file_is_gzip(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "\x1f\x8b\x08", 3);
}

static bool fail_unpacking(const SlFile *file, GError **error)
{
    return sl_fail(error, SL_ERROR_IO, _("%s: cannot be unpacked into %s: %s"), file->path,
                   g_get_tmp_dir(), g_strerror(errno));
}

SlFile *sl_file_new_copy(const SlFile *origin, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "slicelens-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        fail_unpacking(origin, error);
        return NULL;
    }
    g_unlink(path);
    SlFile *copy = g_atomic_rc_box_dup(sizeof *origin, (SlFile *)origin);
    copy->path = g_strdup(origin->path);
    copy->descriptor = descriptor;
    copy->is_unpacked = true;
    copy->size = 0;
    return copy;
}

bool sl_file_append(SlFile *copy, const void *bytes, int64_t size, GError **error)
{
    for (int64_t done = 0; done < size;) {
        ssize_t written = write(copy->descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail_unpacking(copy, error);
        done += MAX(written, 0);
    }
    copy->size += size;
    return true;
}

typedef enum {
    GOES_ON,
    ENDED,
    FAILED,
} Progress;

/* The pointers and counts are those of `zlib` for both methods. */
typedef struct {
    bool is_bzip2;
    z_stream zlib;
    bz_stream bzip2;
} Stream;

static Progress advance(Stream *stream)
{
    z_stream *zlib = &stream->zlib;
    if (!stream->is_bzip2) {
        int status = inflate(zlib, Z_NO_FLUSH);
        if (status == Z_STREAM_END)
            return ENDED;
        return status == Z_OK || status == Z_BUF_ERROR ? GOES_ON : FAILED;
    }
    bz_stream *bzip2 = &stream->bzip2;
    bzip2->next_in = (char *)zlib->next_in;
    bzip2->avail_in = zlib->avail_in;
    bzip2->next_out = (char *)zlib->next_out;
    bzip2->avail_out = zlib->avail_out;
    int status = BZ2_bzDecompress(bzip2);
    zlib->next_in = (uint8_t *)bzip2->next_in;
    zlib->avail_in = bzip2->avail_in;
    zlib->avail_out = bzip2->avail_out;
    if (status == BZ_STREAM_END)
        return ENDED;
    return status == BZ_OK ? GOES_ON : FAILED;
}

/* Moves *offset past the stream. */
static bool copy_stream(Stream *stream, const SlFile *file, int64_t *offset, int64_t enough,
                        SlFile *copy, GError **error)
{
    g_autofree uint8_t *packed = g_malloc(BLOCK_BYTES), *block = g_malloc(BLOCK_BYTES);
    z_stream *zlib = &stream->zlib;
    for (Progress progress = GOES_ON; progress != ENDED && copy->size <= enough;) {
        if (zlib->avail_in == 0) {
            zlib->next_in = packed;
            zlib->avail_in = (uInt)CLAMP(file->size - *offset, 0, BLOCK_BYTES);
            if (!sl_file_read(file, *offset, packed, zlib->avail_in, error))
                return false;
        }
        zlib->next_out = block;
        zlib->avail_out = BLOCK_BYTES;
        uInt offered = zlib->avail_in;
        progress = advance(stream);
        *offset += offered - zlib->avail_in;
        if (progress == FAILED)
            return sl_fail(error, SL_ERROR_DATA, _("%s: the %s data is damaged"), file->path,
                           stream->is_bzip2 ? "bzip2" : "gzip");
        if (progress == GOES_ON && offered == 0 && zlib->avail_out == BLOCK_BYTES)
            return sl_fail_truncated(file->path, error);
        if (!sl_file_append(copy, block, BLOCK_BYTES - zlib->avail_out, error))
            return false;
        if (copy->size > (int64_t)MAX_UNPACKED_GB << 30)
            return sl_fail(error, SL_ERROR_DATA, _("%s: holds more than %d GB; unpack it first"),
                           file->path, MAX_UNPACKED_GB);
    }
    return true;
}

SlFile *sl_file_unpack_from(const SlFile *file, int64_t offset, int64_t enough, GError **error)
{
    g_autoptr(SlFile) copy = sl_file_new_copy(file, error);
    bool is_bzip2 = sl_file_has_bytes(file, offset, "BZh", 3), done = copy != NULL;
    for (bool has_more = true; done && has_more;) {
        Stream stream = {.is_bzip2 = is_bzip2};
        done = (is_bzip2 ? BZ2_bzDecompressInit(&stream.bzip2, 0, 0) == BZ_OK
                         : inflateInit2(&stream.zlib, ZLIB_OR_GZIP) == Z_OK)
                   ? copy_stream(&stream, file, &offset, enough, copy, error)
                   : sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), file->path);
        (void)(is_bzip2 ? BZ2_bzDecompressEnd(&stream.bzip2) : inflateEnd(&stream.zlib));
        has_more = copy->size <= enough &&
                   sl_file_has_bytes(file, offset, is_bzip2 ? "BZ" : "\x1f\x8b", 2);
    }
    return done ? g_steal_pointer(&copy) : NULL;
}

bool sl_file_unpack(SlFile *file, bool start_only, GError **error)
{
    g_autoptr(SlFile) copy =
        sl_file_unpack_from(file, 0, start_only ? BLOCK_BYTES - 1 : INT64_MAX, error);
    if (!copy)
        return false;
    SlFile packed = *file;
    *file = *copy;
    *copy = packed;
    return true;
}
