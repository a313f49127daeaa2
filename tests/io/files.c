#include "tests/io/files.h"

#include <glib/gstdio.h>
#include <string.h>

char *save_bytes(const char *name, const void *bytes, int64_t size)
{
    char *path = sl_test_scratch_path(name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_no_errno(g_mkdir_with_parents(folder, 0700));
    g_unlink(path); /* GLib would wait for the disk before replacing it */
    g_assert_true(g_file_set_contents(path, bytes, size, NULL));
    return path;
}

bool try_save_image(const char *path, const SlImageInfo *info, SlEncoding encoding,
                    const void *samples, GError **error)
{
    const SlFormat *type;
    if (!sl_format_for_output(path, &type, error))
        return false;
    g_autoptr(SlOutput) output = sl_output_new(path, error);
    g_autoptr(SlWriter) writer = output ? sl_writer_new(output, type, info, encoding, error) : NULL;
    if (!writer)
        return false;
    SlShape shape = info->shape;
    for (int64_t slice = 0; slice < shape.t * shape.z; slice++)
        if (!sl_writer_append(writer, (const float *)samples + slice * shape.c * shape.y * shape.x,
                              1, error))
            return false;
    return sl_writer_finish(writer, error) && sl_output_commit(output, error);
}

char *save_image(const char *name, const SlImageInfo *info, SlEncoding encoding,
                 const void *samples)
{
    char *path = save_bytes(name, "", 0);
    g_autoptr(GError) error = NULL;
    try_save_image(path, info, encoding, samples, &error);
    g_assert_no_error(error);
    return path;
}

GBytes *load_bytes(const char *path)
{
    char *contents = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &contents, &size, NULL));
    return g_bytes_new_take(contents, size);
}

int64_t count_samples(SlShape shape)
{
    return shape.t * shape.z * shape.c * shape.y * shape.x;
}

float *pattern_new(SlShape shape)
{
    float *samples = g_new(float, count_samples(shape));
    for (int64_t i = 0; i < count_samples(shape); i++)
        samples[i] = (float)((7 * i + 3) % 251);
    return samples;
}

SlSource *must_open(const char *path, const SlOpenOptions *options)
{
    g_autoptr(GError) error = NULL;
    SlSource *source = sl_source_open(path, options, &error);
    g_assert_no_error(error);
    g_assert_nonnull(source);
    return source;
}

float *read_box(SlSource *source, SlBox box)
{
    g_autoptr(GError) error = NULL;
    float *samples = g_new(float, sl_box_samples(box, source->info.shape));
    bool done = sl_source_read_values(source, box, samples, &error);
    g_assert_no_error(error);
    g_assert_true(done);
    return samples;
}

static bool try_read_all(SlSource *source, float *samples, GError **error)
{
    SlShape shape = source->info.shape;
    for (int64_t t = 0; t < shape.t; t++)
        if (!sl_source_read_values(source, sl_box_whole(shape, t),
                                   samples + t * count_samples(shape) / shape.t, error))
            return false;
    return true;
}

float *read_all(SlSource *source)
{
    g_autoptr(GError) error = NULL;
    float *samples = g_new(float, count_samples(source->info.shape));
    bool done = try_read_all(source, samples, &error);
    g_assert_no_error(error);
    g_assert_true(done);
    return samples;
}

void assert_shape(const SlSource *source, SlShape shape)
{
    g_assert_cmpint(source->info.shape.t, ==, shape.t);
    g_assert_cmpint(source->info.shape.z, ==, shape.z);
    g_assert_cmpint(source->info.shape.c, ==, shape.c);
    g_assert_cmpint(source->info.shape.y, ==, shape.y);
    g_assert_cmpint(source->info.shape.x, ==, shape.x);
}

static void assert_box(SlSource *source, SlBox box, const float *whole)
{
    int64_t count = sl_box_samples(box, source->info.shape);
    g_autofree float *expected = g_new(float, count);
    sl_copy_box(whole, source->info.shape, box, expected);
    g_autofree float *found = read_box(source, box);
    if (memcmp((const void *)found, (const void *)expected, count * sizeof(float)) != 0)
        g_error("%s: other values in t %d, z %d+%d, y %d+%d", source->name, (int)box.t,
                (int)box.z.start, (int)box.z.count, (int)box.y.start, (int)box.y.count);
}

void assert_samples(SlSource *source, const float *expected)
{
    SlShape shape = source->info.shape;
    for (int64_t t = 0; t < shape.t; t++) {
        assert_box(source, (SlBox){t, {0, shape.z}, {shape.y - 1, 1}}, expected);
        assert_box(source,
                   (SlBox){t, {shape.z / 2, (shape.z + 1) / 2}, {shape.y / 3, (shape.y + 1) / 2}},
                   expected);
        assert_box(source, sl_box_whole(shape, t), expected);
    }
}

void assert_message(const GError *error, const char *subject, const char *cause)
{
    if (!error)
        g_error("%s: no error, but expected \"%s\"", subject, cause);
    else if (strchr(error->message, '\n') || !strstr(error->message, subject) ||
             !strstr(error->message, cause))
        g_error("\"%s\" is not one line with \"%s\" and \"%s\"", error->message, subject, cause);
}

void assert_refused(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SlSource) source = sl_source_open(path, NULL, &error);
    if (source) {
        g_autofree float *samples = g_new(float, count_samples(source->info.shape));
        try_read_all(source, samples, &error);
    }
    assert_message(error, path, cause);
}

bool has_warning(const SlSource *source, const char *words)
{
    g_autoptr(GPtrArray) warnings = sl_source_list_warnings(source);
    for (guint i = 0; i < warnings->len; i++)
        if (strstr(warnings->pdata[i], words))
            return true;
    return false;
}
