/* NumPy's .npy, versions 1 to 3.
 *
 * The format has no place for what the array means. Where needed we add that after the array, which
 * NumPy never reads: the line "\nslicelens AXES color|plain X Y Z\n", and then perhaps the text of
 * meaning.h, a zero byte and a valid region. */
#include "core/data/number.h"
#include "core/io/common/format.h"
#include "core/io/common/meaning.h"
#include "core/io/common/pattern.h"
#include "core/io/common/raw.h"
#include "core/io/common/relabel.h"
#include "core/io/common/sink.h"

#include <string.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define HEADER_ALIGNMENT 64
#define MAX_HEADER_SIZE (1 << 20)
#define NOTE_PREFIX "\nslicelens "
#define MAX_NOTE_SIZE 160
#define MAX_MEANING_SIZE (64 << 20)
#define VALID_LINE "valid-region=follows\n"

/* The text that the pattern's group matches in the value of a key of the header; NULL if none. */
static char *find_value(const char *header, const char *key, const char *pattern)
{
    g_autofree char *entry = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    return sl_match_group(entry, header);
}

static bool fail_header(const SlFile *file, GError **error)
{
    return sl_fail(error, SL_ERROR_DATA, _("%s: the NPY header is invalid"), file->path);
}

/* Returns the header's dictionary, and sets where the array starts. */
static char *read_header(const SlFile *file, int64_t *end, GError **error)
{
    uint8_t start[MAGIC_SIZE + 6];
    if (!sl_file_read(file, 0, start, sizeof start, error))
        return NULL;
    int version = start[MAGIC_SIZE];
    int length_size = version == 1 ? 2 : 4;
    int64_t offset = MAGIC_SIZE + 2 + length_size;
    int64_t size = sl_decode_unsigned(start + MAGIC_SIZE + 2, length_size, false);
    if (version < 1 || version > 3 || size > MAX_HEADER_SIZE) {
        fail_header(file, error);
        return NULL;
    }
    *end = offset + size;
    g_autofree char *header = g_malloc0(size + 1);
    return sl_file_read(file, offset, header, size, error) ? g_steal_pointer(&header) : NULL;
}

static bool parse_header(const SlFile *file, SlRawLayout *layout, bool *is_fortran, GError **error)
{
    g_autofree char *header = read_header(file, &layout->offset, error);
    if (!header)
        return false;
    g_autofree char *type = find_value(header, "descr", "['\"]?([^'\"]+)");
    g_autofree char *order = find_value(header, "fortran_order", "(True|False)");
    g_autofree char *lengths = find_value(header, "shape", "\\(([0-9L, ]*)\\)");
    if (!type || !order || !lengths)
        return fail_header(file, error);

    const char *code = type + strspn(type, "<>|=");
    SlDtype dtype = *code ? sl_dtype_find(*code, g_ascii_strtoll(code + 1, NULL, 10)) : 0;
    if (dtype == SL_DTYPE_AUTO)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: the array holds %s, not integers or real numbers of up to 64 bits"),
                       file->path, *type == '[' ? _("records") : g_strdelimit(type, "\r\n", ' '));
    layout->storage = (SlStorage){dtype, *type == '>', false};
    *is_fortran = g_str_equal(order, "True");
    sl_axes_parse_lengths(&layout->axes, lengths);
    return true;
}

/* The five words of our line at *offset, which it moves past the line; NULL if there is none. */
static GStrv read_note(const SlFile *file, int64_t *offset)
{
    char note[MAX_NOTE_SIZE + 1] = {0};
    int64_t size = MIN(file->size - *offset, MAX_NOTE_SIZE);
    if (size <= 0 || !sl_file_read(file, *offset, note, size, NULL) ||
        !g_str_has_prefix(note, NOTE_PREFIX))
        return NULL;
    size_t length = 1 + strcspn(note + 1, "\n");
    note[length] = '\0';
    *offset += (int64_t)length + 1;
    g_auto(GStrv) words = g_strsplit(note + strlen(NOTE_PREFIX), " ", -1);
    return g_strv_length(words) == 5 ? g_steal_pointer(&words) : NULL;
}

static bool has_meaning(const SlFile *file, int64_t offset)
{
    return sl_file_has_bytes(file, offset, SL_MEANING_START, (int)strlen(SL_MEANING_START));
}

static bool read_meaning(SlSource *source, const SlFile *file, int64_t offset, GError **error)
{
    int64_t size = MIN(file->size - offset, MAX_MEANING_SIZE);
    g_autofree char *text = sl_try_allocate(size, 1, file->path, error);
    if (!text || !sl_file_read(file, offset, text, size, error))
        return false;
    const char *end = memchr(text, '\0', (size_t)size);
    if (!end)
        return sl_fail_truncated(file->path, error);
    return sl_meaning_apply(source, text, error) &&
           (!source->states_meaning || !strstr(text, "\n" VALID_LINE) ||
            sl_source_read_valid_region(source, file, offset + (end - text) + 1, error));
}

static SlAxes reversed(const SlAxes *axes)
{
    SlAxes result = *axes;
    g_strreverse(result.letters);
    for (int axis = 0; axis < axes->rank; axis++)
        result.lengths[axis] = axes->lengths[axes->rank - 1 - axis];
    return result;
}

static SlSource *open_npy(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    SlRawLayout layout = {0};
    bool is_fortran = false;
    if (!parse_header(file, &layout, &is_fortran, error) ||
        !sl_axes_name(&layout.axes, options->axes, file->path, error))
        return NULL;
    int64_t offset = sl_raw_end(&layout);
    g_auto(GStrv) note = read_note(file, &offset);
    /* A meaning is given to the axes that it was written for, and then follows them. */
    bool is_described = note && has_meaning(file, offset);
    const char *letters = is_described ? NULL : options->axes;
    bool is_color = !note || letters || g_str_equal(note[1], "color");
    if (note && !letters && !sl_axes_name(&layout.axes, note[0], file->path, NULL)) {
        fail_header(file, error);
        return NULL;
    }
    SlAxes stored = layout.axes;
    if (is_fortran)
        layout.axes = reversed(&layout.axes);

    g_autoptr(SlSource) source = sl_raw_open("npy", file, &layout, error);
    if (!source)
        return NULL;
    sl_source_set_appearance(source, is_color && sl_axes_suggest_color(&stored));
    if (note)
        source->info.pixel_size =
            (SlPixelSize){sl_length_or_unknown(g_ascii_strtod(note[2], NULL)),
                          sl_length_or_unknown(g_ascii_strtod(note[3], NULL)),
                          sl_length_or_unknown(g_ascii_strtod(note[4], NULL))};
    if (is_described && !read_meaning(source, file, offset, error))
        return NULL;
    return is_described && options->axes
               ? sl_source_relabel_axes(source, &stored, options->axes, error)
               : g_steal_pointer(&source);
}

static bool is_npy(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, MAGIC, MAGIC_SIZE);
}

const SlFormat sl_npy_format = {
    .name = "NPY",
    .extensions = "npy",
    .mime_type = SL_OWN_MIME "npy",
    .reads = "C and Fortran order, both byte orders: (Y, X), (Y, X, C) or (Z, Y, X). A last axis "
             "of 3 or 4 is colour, and one of 1 or 2 after two longer than 4 is channels",
    .recognizes = is_npy,
    .open = open_npy,
    .applies_axes = true,
    .is_self_contained = true,
    .written_as = "npy",
    .sink = &sl_npy_sink,
};

static bool write_header(SlSink *sink, GError **error)
{
    sink->channels_last = true;
    SlAxes axes = sl_axes_of_shape(sink->info.shape, true);
    int size = (int)sl_dtype_size(sink->dtype);
    g_autoptr(GString) header = g_string_new_len(MAGIC "\1\0\0\0", MAGIC_SIZE + 4);
    g_string_append_printf(header, "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                           size == 1 ? '|' : '<', sl_dtype_kind(sink->dtype), size);
    for (int axis = 0; axis < axes.rank; axis++)
        g_string_append_printf(header, "%s%lld", axis ? ", " : "", (long long)axes.lengths[axis]);
    g_string_append(header, "), }");
    while ((header->len + 1) % HEADER_ALIGNMENT)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    uint16_t length = (uint16_t)(header->len - MAGIC_SIZE - 4);
    memcpy(header->str + MAGIC_SIZE + 2, &length, sizeof length);
    return sl_output_write(sink->output, header->str, header->len, error);
}

static bool write_note(SlSink *sink, GError **error)
{
    const SlImageInfo *info = &sink->info;
    SlAxes axes = sl_axes_of_shape(info->shape, true);
    SlAxes guessed = axes;
    bool is_described = sink->valid || sink->dtype != SL_DTYPE_FLOAT32 || !sink->is_plain;
    if (sl_axes_name(&guessed, NULL, "", NULL) && g_str_equal(guessed.letters, axes.letters) &&
        !sl_axes_suggest_color(&axes) && info->pixel_size.x == 0 && !is_described)
        return true;
    g_autofree char *note = g_strdup_printf(
        NOTE_PREFIX "%s %s %s %s %s\n", axes.letters, info->is_color ? "color" : "plain",
        sl_number_format(info->pixel_size.x).text, sl_number_format(info->pixel_size.y).text,
        sl_number_format(info->pixel_size.z).text);
    g_autofree char *meaning = g_strconcat(sink->meaning, sink->valid ? VALID_LINE : "", NULL);
    return sl_output_write_text(sink->output, note, error) &&
           (!is_described || sl_output_write(sink->output, meaning, strlen(meaning) + 1, error)) &&
           sl_sink_append_valid(sink, error);
}

const SlSinkClass sl_npy_sink = {.begin = write_header, .finish = write_note};
