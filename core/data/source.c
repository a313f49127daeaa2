#include "core/data/source.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* float32 holds every integer up to here. */
#define EXACT_INTEGER_LIMIT 16777216.0F

SlSource *sl_source_new(const SlSourceClass *class, const char *name, void *state)
{
    static atomic_uint_fast64_t last_serial;
    SlSource *source = g_atomic_rc_box_new0(SlSource);
    source->class = class;
    source->state = state;
    source->name = g_strdup(name);
    source->serial = ++last_serial;
    source->dtype = SL_DTYPE_FLOAT32;
    source->raw_channel = -1;
    source->info.shape = (SlShape){1, 1, 1, 1, 1};
    source->warnings = g_ptr_array_new_with_free_func(g_free);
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
    g_clear_pointer(&source->valid, sl_source_unref);
    g_clear_pointer(&source->raw, sl_source_unref);
    g_clear_pointer(&source->info.flats, sl_source_unref);
    g_clear_pointer(&source->info.darks, sl_source_unref);
    g_free((double *)source->info.angles);
    g_ptr_array_unref(source->warnings);
    g_clear_pointer(&source->files, sl_file_set_free);
    g_free(source->opened_as);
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

GPtrArray *sl_source_list_warnings(const SlSource *source)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < source->warnings->len; i++)
        g_ptr_array_add(lines, g_strdup(source->warnings->pdata[i]));
    if (g_atomic_int_get(&source->has_rounded))
        g_ptr_array_add(lines,
                        g_strdup_printf(_("%s: integers beyond 16777216 are rounded to float32"),
                                        source->name));
    return lines;
}

bool sl_source_may_round(const SlSource *source)
{
    return source->dtype >= SL_DTYPE_UINT32 && source->dtype <= SL_DTYPE_INT64;
}

static void watch_for_rounding(SlSource *source, const float *samples, int64_t count)
{
    if (!sl_source_may_round(source) || g_atomic_int_get(&source->has_rounded))
        return;
    int is_beyond = 0;
    for (int64_t i = 0; i < count; i++)
        is_beyond |= fabsf(samples[i]) >= EXACT_INTEGER_LIMIT;
    if (is_beyond)
        g_atomic_int_set(&source->has_rounded, 1);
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
    if (done)
        watch_for_rounding(source, samples, sl_box_samples(box, shape));
    return done;
}
