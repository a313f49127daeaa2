#include "core/data/source.h"

#include "core/data/number.h"

#include <stdatomic.h>
#include <string.h>

/* float32 holds every integer up to here. */
#define EXACT_INTEGER_LIMIT 16777216.0F
#define MAX_NAMED_CHANNELS 65536
#define MAX_NAME_LETTERS 200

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
    static const SlSourceClass memory_class = {"memory", read_memory, g_free, NULL};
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
    g_clear_pointer(&source->indices, sl_source_unref);
    g_clear_pointer(&source->texts, g_string_chunk_free);
    g_free((SlChannel *)source->info.channels);
    g_clear_pointer(&source->info.flats, sl_source_unref);
    g_clear_pointer(&source->info.darks, sl_source_unref);
    g_free((double *)source->info.angles);
    g_free((SlShift *)source->info.beam.shifts);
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
    return lines;
}

/* As one line of UTF-8. */
static const char *keep_text(SlSource *source, const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *start = g_strndup(text, (size_t)4 * MAX_NAME_LETTERS);
    g_autofree char *line = g_utf8_make_valid(start, -1);
    if (g_utf8_strlen(line, -1) > MAX_NAME_LETTERS)
        *g_utf8_offset_to_pointer(line, MAX_NAME_LETTERS) = '\0';
    for (char *at = line; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (!*g_strstrip(line))
        return NULL;
    source->texts = source->texts ? source->texts : g_string_chunk_new(MAX_NAME_LETTERS);
    return g_string_chunk_insert(source->texts, line);
}

void sl_source_set_channel(SlSource *source, int64_t index, SlChannel channel)
{
    SlImageInfo *info = &source->info;
    if (index >= info->shape.c || info->shape.c > MAX_NAMED_CHANNELS)
        return;
    channel.name = keep_text(source, channel.name);
    if (!channel.name && !channel.color)
        return;
    if (!info->channels)
        info->channels = g_new0(SlChannel, info->shape.c);
    ((SlChannel *)info->channels)[index] = channel;
}

void sl_source_set_unit(SlSource *source, const char *unit)
{
    source->info.unit = keep_text(source, unit);
}

bool sl_source_may_round(const SlSource *source)
{
    return (source->dtype >= SL_DTYPE_UINT32 && source->dtype <= SL_DTYPE_INT64) ||
           source->dtype == SL_DTYPE_FLOAT64;
}

static bool read_with(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
{
    SlShape shape = source->info.shape;
    if (box.t < 0 || box.t >= shape.t || !sl_box_contains(sl_box_whole(shape, box.t), box))
        return sl_fail(error, SL_ERROR_DATA, _("%s: the region lies outside the image"),
                       source->name);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);
    return read(source, box, samples, error);
}

static void blank_flagged(SlDtype dtype, float *samples, int64_t count)
{
    float top = dtype == SL_DTYPE_UINT8    ? UINT8_MAX
                : dtype == SL_DTYPE_UINT16 ? UINT16_MAX
                : dtype == SL_DTYPE_UINT32 ? (float)UINT32_MAX
                                           : INFINITY;
    for (int64_t i = 0; i < count; i++)
        samples[i] = samples[i] >= 0 && samples[i] < top ? samples[i] : NAN;
}

bool sl_source_read_values(SlSource *source, SlBox box, float *samples, GError **error)
{
    if (!read_with(source->class->read, source, box, samples, error))
        return false;
    if (source->gaps == SL_GAPS_FLAGGED && source->dtype <= SL_DTYPE_INT64)
        blank_flagged(source->dtype, samples, sl_box_samples(box, source->info.shape));
    return true;
}

static bool has_residuals(const SlSource *source)
{
    return sl_source_may_round(source) && source->class->read_residuals;
}

bool sl_source_read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    if (has_residuals(source))
        return read_with(source->class->read_residuals, source, box, samples, error);
    memset(samples, 0, (size_t)sl_box_samples(box, source->info.shape) * sizeof *samples);
    return true;
}

static bool reaches(const float *samples, int64_t count, float magnitude)
{
    int is_reached = 0;
    for (int64_t i = 0; i < count; i++)
        is_reached |= fabsf(samples[i]) >= magnitude;
    return is_reached;
}

static float *fetch_residuals(SlSource *source, SlBox box, GError **error)
{
    g_autofree float *residuals = g_try_new(float, sl_box_samples(box, source->info.shape));
    if (!residuals) {
        sl_fail(error, SL_ERROR_MEMORY, _("%s: not enough memory"), source->name);
        return NULL;
    }
    return sl_source_read_residuals(source, box, residuals, error) ? g_steal_pointer(&residuals)
                                                                   : NULL;
}

/* In place. NaN is the background. Only labels from 2^24 on need a second read. */
static bool convert_to_labels(SlSource *source, SlBox box, float *samples, GError **error)
{
    int64_t count = sl_box_samples(box, source->info.shape);
    bool is_rounded = sl_source_may_round(source) && reaches(samples, count, EXACT_INTEGER_LIMIT);
    if (is_rounded && !has_residuals(source))
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: labels from 16777216 on cannot be read exactly from this format; "
                         "save them as TIFF, NPY or HDF5"),
                       source->name);
    g_autofree float *residuals = is_rounded ? fetch_residuals(source, box, error) : NULL;
    if (is_rounded && !residuals)
        return false;
    for (int64_t i = 0; i < count; i++) {
        double value = isnan(samples[i]) ? 0 : (double)samples[i] + (residuals ? residuals[i] : 0);
        if (!(value >= 0 && value <= UINT32_MAX) || (uint32_t)value != value)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: %s is no label, which is a whole number from 0 to 4294967295; "
                             "open it with --kind intensity"),
                           source->name, sl_number_format_digits(value, 10).text);
        memcpy(&samples[i], &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
    }
    return true;
}

/* The file's own infinities are kept. */
static bool check_range(SlSource *source, SlBox box, const float *samples, GError **error)
{
    int64_t count = sl_box_samples(box, source->info.shape);
    if (!reaches(samples, count, INFINITY))
        return true;
    g_autofree float *residuals = fetch_residuals(source, box, error);
    return residuals && (!reaches(residuals, count, INFINITY) ||
                         sl_fail(error, SL_ERROR_DATA,
                                 _("%s: has values beyond 3.4e38, the range of float32; save them "
                                   "in a larger unit, or as NaN if they mark missing data"),
                                 source->name));
}

bool sl_source_read(SlSource *source, SlBox box, void *samples, GError **error)
{
    float *values = samples;
    if (!sl_source_read_values(source, box, values, error))
        return false;
    if (sl_kind_holds_labels(source->info.kind))
        return convert_to_labels(source, box, values, error);
    if (source->info.kind == SL_KIND_MASK && source->dtype != SL_DTYPE_BOOL)
        for (int64_t i = 0, count = sl_box_samples(box, source->info.shape); i < count; i++)
            values[i] = fabsf(values[i]) > 0;
    return source->dtype != SL_DTYPE_FLOAT64 || check_range(source, box, values, error);
}
