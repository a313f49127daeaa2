#include "tests/ui/images.h"

#include "core/io/write.h"
#include "tests/support/support.h"

char *sl_test_write_image(const char *name, int64_t width, int64_t height, int64_t depth,
                          SlPixelFunc pixel)
{
    SlImageInfo info = {.shape = {1, depth, 1, height, width}};
    g_autofree float *samples = g_new(float, (size_t)(width * height * depth));
    for (int64_t i = 0; i < width * height * depth; i++)
        samples[i] = pixel(i % width, i / width % height, i / (width * height));

    char *path = sl_test_scratch_path(name);
    g_autoptr(SlOutput) output = sl_output_new(path, NULL);
    g_assert_nonnull(output);
    g_autoptr(SlWriter) writer =
        sl_writer_new(output, &sl_npy_format, &info, (SlEncoding){0}, NULL);
    g_assert_nonnull(writer);
    g_assert_true(sl_writer_append(writer, samples, depth, NULL));
    g_assert_true(sl_writer_finish(writer, NULL));
    g_assert_true(sl_output_commit(output, NULL));
    return path;
}

uint32_t sl_test_pixel(cairo_surface_t *surface, int x, int y)
{
    int width = cairo_image_surface_get_width(surface);
    g_assert_true(x >= 0 && x < width && y >= 0 && y < cairo_image_surface_get_height(surface));
    const uint32_t *pixels = (const void *)cairo_image_surface_get_data(surface);
    return pixels[(size_t)y * (size_t)width + (size_t)x];
}
