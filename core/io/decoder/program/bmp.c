#include "core/io/decoder/program/jobs.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

static void on_size(G_GNUC_UNUSED GdkPixbufLoader *loader, int width, int height,
                    G_GNUC_UNUSED void *data)
{
    sl_job_expect((int64_t)width * height);
}

bool sl_decode_bmp(const SlJob *job, SlDecoded *result)
{
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type("bmp", NULL);
    if (!loader)
        return false;
    g_signal_connect(loader, "size-prepared", G_CALLBACK(on_size), NULL);
    if (!gdk_pixbuf_loader_write(loader, job->bytes, job->size, NULL) ||
        !gdk_pixbuf_loader_close(loader, NULL))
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
