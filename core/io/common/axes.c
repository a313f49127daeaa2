#include "core/io/common/axes.h"

#include "core/io/common/file.h"

#include <string.h>

#define MEMORY_ORDER "TZCYX"

static const char *default_letters(const SlAxes *axes)
{
    static const char *const plain[] = {"", "X", "YX", "ZYX", "TZYX", "TZCYX"};
    static const char *const color[] = {"", "X", "YX", "YXC", "ZYXC", "TZYXC"};
    int64_t last = axes->lengths[axes->rank - 1];
    bool is_thin = last <= 2 && axes->rank >= 3 && axes->lengths[axes->rank - 2] > 4 &&
                   axes->lengths[axes->rank - 3] > 4;
    return last == 3 || last == 4 || is_thin ? color[axes->rank] : plain[axes->rank];
}

void sl_axes_parse_lengths(SlAxes *axes, const char *text)
{
    while ((text = strpbrk(text, "0123456789"))) {
        char *end;
        int64_t length = g_ascii_strtoll(text, &end, 10);
        if (axes->rank < SL_MAX_RANK)
            axes->lengths[axes->rank] = length;
        axes->rank++;
        text = end;
    }
}

bool sl_axes_name(SlAxes *axes, const char *letters, const char *subject, GError **error)
{
    if (axes->rank < 1 || axes->rank > SL_MAX_RANK)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the array has %d axes; an image has 1 to %d"),
                       subject, axes->rank, SL_MAX_RANK);
    g_autofree char *upper = g_ascii_strup(letters ? letters : default_letters(axes), -1);
    for (const char *letter = upper; *letter; letter++)
        if (!strchr(MEMORY_ORDER, *letter) || strchr(letter + 1, *letter))
            return sl_fail(error, SL_ERROR_USAGE,
                           _("axes: \"%s\" must be letters of TZCYX, each at most once"), letters);
    if ((int)strlen(upper) != axes->rank)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the array has %d axes, but \"%s\" names %d"),
                       subject, axes->rank, letters, (int)strlen(upper));
    g_strlcpy(axes->letters, upper, sizeof axes->letters);
    return sl_shape_check(sl_axes_shape(axes), subject, error);
}

static int memory_index(char letter)
{
    return (int)(strchr(MEMORY_ORDER, letter) - MEMORY_ORDER);
}

SlAxes sl_axes_of_shape(SlShape shape, bool channels_last)
{
    const int64_t lengths[] = {shape.t, shape.z, shape.c, shape.y, shape.x};
    SlAxes axes = {0};
    for (const char *letter = channels_last ? "TZYXC" : MEMORY_ORDER; *letter; letter++) {
        int64_t length = lengths[memory_index(*letter)];
        if (length == 1 && !strchr("YX", *letter))
            continue;
        axes.letters[axes.rank] = *letter;
        axes.lengths[axes.rank++] = length;
    }
    return axes;
}

/* Reorders one value per stored axis into TZCYX, with `absent` for the axes that are not stored. */
static SlShape by_letter(const SlAxes *axes, const int64_t *values, int64_t absent)
{
    int64_t all[] = {absent, absent, absent, absent, absent};
    for (int axis = 0; axis < axes->rank; axis++)
        all[memory_index(axes->letters[axis])] = values[axis];
    return (SlShape){all[0], all[1], all[2], all[3], all[4]};
}

SlShape sl_axes_shape(const SlAxes *axes)
{
    return by_letter(axes, axes->lengths, 1);
}

bool sl_axes_suggest_color(const SlAxes *axes)
{
    int last = axes->rank - 1;
    return axes->letters[last] == 'C' && (axes->lengths[last] == 3 || axes->lengths[last] == 4);
}

void sl_axes_select(const SlAxes *axes, SlBox box, SlSpan spans[SL_MAX_RANK])
{
    SlShape shape = sl_axes_shape(axes);
    const SlSpan all[] = {{box.t, 1}, box.z, {0, shape.c}, box.y, {0, shape.x}};
    for (int axis = 0; axis < axes->rank; axis++)
        spans[axis] = all[memory_index(axes->letters[axis])];
}

void sl_axes_gather(const SlAxes *axes, SlBox box, const float *stored, const int64_t *strides,
                    float *samples)
{
    SlShape shape = sl_axes_shape(axes);
    SlShape stride = by_letter(axes, strides, 0);
    for (int64_t z = 0; z < box.z.count; z++)
        for (int64_t c = 0; c < shape.c; c++)
            for (int64_t y = 0; y < box.y.count; y++) {
                const float *row = stored + z * stride.z + c * stride.c + y * stride.y;
                for (int64_t x = 0; x < shape.x; x++)
                    *samples++ = row[x * stride.x];
            }
}

int64_t sl_axes_count(const SlAxes *axes, const SlSpan *spans)
{
    int64_t count = 1;
    for (int axis = 0; axis < axes->rank; axis++)
        count *= spans[axis].count;
    return count;
}

static bool is_in_memory_order(const SlAxes *axes)
{
    for (int axis = 1; axis < axes->rank; axis++)
        if (memory_index(axes->letters[axis]) < memory_index(axes->letters[axis - 1]))
            return false;
    return true;
}

bool sl_axes_read(const SlAxes *axes, SlBox box, SlReadSpans read_spans, const void *data,
                  const char *subject, float *samples, GError **error)
{
    SlSpan spans[SL_MAX_RANK] = {0};
    sl_axes_select(axes, box, spans);
    if (is_in_memory_order(axes))
        return read_spans(data, spans, samples, error);

    int64_t strides[SL_MAX_RANK] = {0};
    int64_t count = 1;
    for (int axis = axes->rank - 1; axis >= 0; axis--) {
        strides[axis] = count;
        count *= spans[axis].count;
    }
    g_autofree float *stored = sl_try_allocate(count, sizeof(float), subject, error);
    if (!stored || !read_spans(data, spans, stored, error))
        return false;
    sl_axes_gather(axes, box, stored, strides, samples);
    return true;
}

typedef struct {
    int64_t starts[SL_MAX_RANK];
    SlReadSpans read_spans;
    const void *data;
} Shifted;

static bool read_shifted(const void *data, const SlSpan *spans, float *stored, GError **error)
{
    const Shifted *shifted = data;
    SlSpan moved[SL_MAX_RANK];
    for (int axis = 0; axis < SL_MAX_RANK; axis++)
        moved[axis] = (SlSpan){spans[axis].start + shifted->starts[axis], spans[axis].count};
    return shifted->read_spans(shifted->data, moved, stored, error);
}

bool sl_axes_read_part(const SlAxes *axes, SlBox box, SlSpan channels, SlSpan columns,
                       SlReadSpans read_spans, const void *data, const char *subject,
                       float *samples, GError **error)
{
    SlAxes part = *axes;
    Shifted shifted = {{0}, read_spans, data};
    for (int axis = 0; axis < axes->rank; axis++)
        if (strchr("CX", axes->letters[axis])) {
            SlSpan span = axes->letters[axis] == 'C' ? channels : columns;
            shifted.starts[axis] = span.start;
            part.lengths[axis] = span.count;
        }
    return sl_axes_read(&part, box, read_shifted, &shifted, subject, samples, error);
}

static void swap_samples(float *a, float *b, int64_t step_b, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        float kept = a[i];
        a[i] = b[i * step_b];
        b[i * step_b] = kept;
    }
}

void sl_flip_planes(float *samples, int64_t planes, int64_t rows, int64_t width, bool flips_rows,
                    bool flips_columns)
{
    for (int64_t i = 0; flips_columns && i < planes * rows; i++)
        swap_samples(samples + i * width, samples + (i + 1) * width - 1, -1, width / 2);
    for (int64_t plane = 0; flips_rows && plane < planes; plane++)
        for (int64_t y = 0; y < rows / 2; y++)
            swap_samples(samples + (plane * rows + y) * width,
                         samples + (plane * rows + rows - 1 - y) * width, 1, width);
}
