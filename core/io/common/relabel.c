#include "core/io/common/relabel.h"

#include "core/io/common/axes.h"
#include "core/io/common/format.h"
#include "core/io/common/pattern.h"

#include <string.h>

typedef struct {
    SlSourceClass class;
    SlSource *inner;
    SlAxes old_axes, new_axes; /* the same lengths */
} Relabelled;

/* The entry of `spans` for an axis of the inner source, which is [0, 1) if it has no such axis. */
static SlSpan inner_span(const SlAxes *axes, const SlSpan *spans, char letter)
{
    const char *found = strchr(axes->letters, letter);
    return found ? spans[found - axes->letters] : (SlSpan){0, 1};
}

static bool read_relabelled(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Relabelled *state = source->state;
    const SlAxes *axes = &state->old_axes;
    SlShape shape = state->inner->info.shape;
    SlSpan spans[SL_MAX_RANK];
    sl_axes_select(&state->new_axes, box, spans);

    SlSpan times = inner_span(axes, spans, 'T');
    SlBox part = {0, inner_span(axes, spans, 'Z'), inner_span(axes, spans, 'Y')};
    int64_t part_size = sl_box_samples(part, shape);
    g_autofree float *block =
        sl_try_allocate(times.count * part_size, sizeof(float), source->name, error);
    if (!block)
        return false;
    for (int64_t t = 0; t < times.count; t++) {
        part.t = times.start + t;
        if (!sl_source_read(state->inner, part, block + t * part_size, error))
            return false;
    }

    int64_t plane = part.y.count * shape.x;
    const int64_t block_strides[] = {part_size, shape.c * plane, plane, shape.x, 1};
    int64_t strides[SL_MAX_RANK];
    for (int axis = 0; axis < axes->rank; axis++)
        strides[axis] = block_strides[strcspn("TZCYX", (char[]){axes->letters[axis], '\0'})];
    int64_t first = inner_span(axes, spans, 'C').start * plane + inner_span(axes, spans, 'X').start;
    sl_axes_gather(&state->new_axes, box, block + first, strides, samples);
    return true;
}

static void free_relabelled(void *data)
{
    Relabelled *state = data;
    sl_source_unref(state->inner);
    g_free(state);
}

/* The pixel size along the axis that now has `letter`. */
static double moved_length(const Relabelled *state, char letter)
{
    SlPixelSize size = state->inner->info.pixel_size;
    const char *found = strchr(state->new_axes.letters, letter);
    switch (found ? state->old_axes.letters[found - state->new_axes.letters] : '\0') {
    case 'X':
        return size.x;
    case 'Y':
        return size.y;
    case 'Z':
        return size.z;
    default:
        return 0;
    }
}

SlSource *sl_source_relabel(SlSource *inner, const char *letters, GError **error)
{
    const SlImageInfo *info = &inner->info;
    bool keeps_planes = sl_matches("(?i)YX$", letters);
    SlAxes old_axes = sl_axes_of_shape(info->shape, info->is_color && !keeps_planes);
    SlAxes new_axes = old_axes;
    if (!sl_axes_name(&new_axes, letters, inner->name, error))
        return NULL;
    if (g_str_equal(new_axes.letters, sl_axes_of_shape(info->shape, false).letters) ||
        g_str_equal(new_axes.letters, old_axes.letters))
        return sl_source_ref(inner);

    Relabelled *state = g_new(Relabelled, 1);
    *state = (Relabelled){{inner->class->format, read_relabelled, free_relabelled},
                          sl_source_ref(inner),
                          old_axes,
                          new_axes};
    SlSource *source = sl_source_new(&state->class, inner->name, state);
    sl_source_take_after(source, inner);
    source->info.shape = sl_axes_shape(&new_axes);
    source->info.is_color &= sl_axes_suggest_color(&new_axes);
    source->info.pixel_size =
        (SlPixelSize){moved_length(state, 'X'), moved_length(state, 'Y'), moved_length(state, 'Z')};
    return source;
}
