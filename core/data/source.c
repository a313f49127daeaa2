#include "core/data/source.h"

#include <stdatomic.h>
#include <string.h>

SlSource *sl_source_new(const SlSourceClass *class, const char *name, void *state)
{
    static atomic_uint_fast64_t last_serial;
    SlSource *source = g_atomic_rc_box_new0(SlSource);
    source->class = class;
    source->state = state;
    source->name = g_strdup(name);
    source->serial = ++last_serial;
    source->dtype = SL_DTYPE_FLOAT32;
    source->info.shape = (SlShape){1, 1, 1, 1, 1};
    source->warnings = g_ptr_array_new_with_free_func(g_free);
    source->files = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&source->lock);
    return source;
}

void sl_copy_box(const float *whole, SlShape shape, SlBox box, float *samples)
{
    int64_t first_plane = (box.t * shape.z + box.z.start) * shape.c;
    int64_t run = box.y.count * shape.x;
    for (int64_t plane = 0; plane < box.z.count * shape.c; plane++)
        memcpy(samples + plane * run,
               whole + ((first_plane + plane) * shape.y + box.y.start) * shape.x,
               (size_t)run * sizeof(float));
}

static bool read_memory(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    sl_copy_box(source->state, source->info.shape, box, samples);
    return true;
}

SlSource *sl_source_new_from_memory(const char *name, SlShape shape, float *samples)
{
    static const SlSourceClass memory_class = {"memory", read_memory, g_free};
    SlSource *source = sl_source_new(&memory_class, name, samples);
    source->info.shape = shape;
    return source;
}

SlSource *sl_source_ref(SlSource *source)
{
    return g_atomic_rc_box_acquire(source);
}

static void clear_source(void *data)
{
    SlSource *source = data;
    if (source->state && source->class->free_state)
        source->class->free_state(source->state);
    g_clear_pointer(&source->info.flats, sl_source_unref);
    g_clear_pointer(&source->info.darks, sl_source_unref);
    g_free((double *)source->info.angles);
    g_ptr_array_unref(source->warnings);
    g_ptr_array_unref(source->files);
    g_free(source->name);
    g_mutex_clear(&source->lock);
}

void sl_source_unref(SlSource *source)
{
    g_atomic_rc_box_release_full(source, clear_source);
}

void sl_source_warn(SlSource *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(source->warnings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

bool sl_source_read(SlSource *source, SlBox box, float *samples, GError **error)
{
    SlShape shape = source->info.shape;
    if (box.t < 0 || box.t >= shape.t || !sl_box_contains(sl_box_whole(shape, box.t), box))
        return sl_fail(error, SL_ERROR_DATA, _("%s: the region lies outside the image"),
                       source->name);
    g_mutex_lock(&source->lock);
    bool done = source->class->read(source, box, samples, error);
    g_mutex_unlock(&source->lock);
    return done;
}
