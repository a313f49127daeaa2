#include "core/io/decoder/program/jobs.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#define FILE_HEADER_BYTES 14 /* which ends with the offset of the pixels */
#define COLOR_COUNT_OFFSET 46

static void on_size(G_GNUC_UNUSED GdkPixbufLoader *loader, int width, int height,
                    G_GNUC_UNUSED void *data)
{
    sl_job_expect((int64_t)width * height);
}

/* The library misreads a file whose palette is short or is followed by a gap, so it gets a full one
 * and no gap. */
static bool feed(GdkPixbufLoader *loader, const SlJob *job)
{
    gint64 end, start;
    g_variant_get(job->arguments, "(xx)", &end, &start);
    if (end <= FILE_HEADER_BYTES || start >= job->size)
        return false;
    g_autofree uint8_t *head = g_malloc0(end);
    memcpy(head, job->bytes, MIN(end, start));
    if (FILE_HEADER_BYTES + head[FILE_HEADER_BYTES] > COLOR_COUNT_OFFSET + 4)
        memset(head + COLOR_COUNT_OFFSET, 0, 4);
    memcpy(head + FILE_HEADER_BYTES - sizeof(uint32_t), &(uint32_t){(uint32_t)end},
           sizeof(uint32_t));
    return gdk_pixbuf_loader_write(loader, head, end, NULL) &&
           gdk_pixbuf_loader_write(loader, job->bytes + start, job->size - start, NULL);
}

bool sl_decode_bmp(const SlJob *job, SlDecoded *result)
{
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type("bmp", NULL);
    if (!loader)
        return false;
    g_signal_connect(loader, "size-prepared", G_CALLBACK(on_size), NULL);
    if (!feed(loader, job) || !gdk_pixbuf_loader_close(loader, NULL))
        return false;
    GdkPixbuf *picture = gdk_pixbuf_loader_get_pixbuf(loader);
    if (!picture)
        return false;
    int64_t width = gdk_pixbuf_get_width(picture), height = gdk_pixbuf_get_height(picture);
    int64_t samples = gdk_pixbuf_get_n_channels(picture), row = width * samples;
    uint8_t *bytes = sl_job_allocate(result, height * row);
    for (int64_t y = 0; y < height; y++)
        memcpy(bytes + y * row,
               gdk_pixbuf_read_pixels(picture) + y * gdk_pixbuf_get_rowstride(picture), row);
    result->values = g_variant_new("(xxx)", width, height, samples);
    return true;
}
