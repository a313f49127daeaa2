#include "core/io/common/relabel.h"

#include "core/io/common/channel-view.h"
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

static bool read_with(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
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
        if (!read(state->inner, part, block + t * part_size, error))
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

static bool read_relabelled(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(sl_source_read_values, source, box, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(sl_source_read_residuals, source, box, samples, error);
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

static bool keeps_axis(const SlAxes *old_axes, const SlAxes *new_axes, char letter)
{
    const char letters[] = {letter, '\0'};
    return strcspn(old_axes->letters, letters) == strcspn(new_axes->letters, letters);
}

static SlSource *rename_axes(SlSource *inner, SlAxes old_axes, SlAxes new_axes);

static SlSource *follow_valid(SlSource *valid, SlAxes old_axes, SlAxes new_axes)
{
    SlShape shape = valid->info.shape;
    if (shape.t * shape.z == 1 && keeps_axis(&old_axes, &new_axes, 'Y') &&
        keeps_axis(&old_axes, &new_axes, 'X'))
        return sl_source_ref(valid);
    g_autoptr(SlSource) full = sl_source_repeat_mask(valid, sl_axes_shape(&old_axes));
    g_autoptr(SlSource) renamed = rename_axes(full, old_axes, new_axes);
    return sl_source_where_positive(renamed, (SlSpan){0, renamed->info.shape.c});
}

/* NULL if the channels of the segmentation are involved, since its own are others. */
static SlSource *follow_raw(SlSource *raw, SlAxes old_axes, SlAxes new_axes)
{
    if (strchr(old_axes.letters, 'C') || strchr(new_axes.letters, 'C'))
        return NULL;
    int last = old_axes.rank;
    old_axes.rank = new_axes.rank = last + 1;
    old_axes.lengths[last] = new_axes.lengths[last] = raw->info.shape.c;
    memcpy(old_axes.letters + last, "C", 2);
    memcpy(new_axes.letters + last, "C", 2);
    return rename_axes(raw, old_axes, new_axes);
}

static void keep_meaning(SlSource *source, const Relabelled *state)
{
    const SlSource *inner = state->inner;
    const SlAxes *old_axes = &state->old_axes, *new_axes = &state->new_axes;
    SlImageInfo *info = &source->info;
    sl_source_take_after(source, inner);
    if (keeps_axis(old_axes, new_axes, 'C')) {
        sl_source_copy_channels(source, inner);
        source->alpha = inner->alpha;
    } else {
        info->is_color = false;
    }
    /* Programs that call frames slices still note the time between them. */
    if (strchr(old_axes->letters, 'T') && !keeps_axis(old_axes, new_axes, 'T'))
        info->time_step = 0;
    if (!keeps_axis(old_axes, new_axes, 'Y') || !keeps_axis(old_axes, new_axes, 'X')) {
        info->polar = (SlPolarOrigin){0};
        info->disc_radius = 0;
        info->is_spectrum = info->has_flat_objects = false;
    }
    info->pixel_size =
        (SlPixelSize){moved_length(state, 'X'), moved_length(state, 'Y'), moved_length(state, 'Z')};
}

static SlSource *rename_axes(SlSource *inner, SlAxes old_axes, SlAxes new_axes)
{
    Relabelled *state = g_new(Relabelled, 1);
    *state = (Relabelled){{inner->class->format, read_relabelled, free_relabelled,
                           inner->class->read_residuals ? read_residuals : NULL},
                          sl_source_ref(inner),
                          old_axes,
                          new_axes};
    SlSource *source = sl_source_new(&state->class, inner->name, state);
    source->info.shape = sl_axes_shape(&new_axes);
    keep_meaning(source, state);
    source->valid = inner->valid ? follow_valid(inner->valid, old_axes, new_axes) : NULL;
    source->raw = inner->raw ? follow_raw(inner->raw, old_axes, new_axes) : NULL;
    source->raw_channel = source->raw ? inner->raw_channel : -1;
    return source;
}

SlSource *sl_source_relabel_axes(SlSource *inner, const SlAxes *stored, const char *letters,
                                 GError **error)
{
    SlAxes new_axes = *stored;
    if (!sl_axes_name(&new_axes, letters, inner->name, error))
        return NULL;
    return g_str_equal(new_axes.letters, stored->letters) ? sl_source_ref(inner)
                                                          : rename_axes(inner, *stored, new_axes);
}

SlSource *sl_source_relabel(SlSource *inner, const char *letters, GError **error)
{
    const SlImageInfo *info = &inner->info;
    if (g_ascii_strcasecmp(letters, sl_axes_of_shape(info->shape, false).letters) == 0)
        return sl_source_ref(inner);
    bool keeps_planes = sl_matches("(?i)YX$", letters);
    SlAxes stored = sl_axes_of_shape(info->shape, info->is_color && !keeps_planes);
    return sl_source_relabel_axes(inner, &stored, letters, error);
}
