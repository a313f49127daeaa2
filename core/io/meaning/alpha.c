#include "core/io/meaning/alpha.h"

#include "core/io/common/channel-view.h"
#include "core/io/common/format.h"
#include "core/io/meaning/probe.h"
#include "core/io/meaning/recognition.h"

static bool seek_transparency(void *is_found, SlSource *mask, SlBox box, const float *values)
{
    int has_zero = 0;
    for (int64_t i = 0, count = sl_box_samples(box, mask->info.shape); i < count; i++)
        has_zero |= values[i] == 0;
    *(bool *)is_found = has_zero;
    return !has_zero;
}

/* Most pictures with alpha are opaque, and need no valid region. A stack is not read for that. */
static bool is_opaque(SlSource *mask)
{
    SlShape shape = mask->info.shape;
    bool has_transparency = false;
    return shape.t * shape.z == 1 &&
           sl_source_probe(mask, shape.y * shape.x, seek_transparency, &has_transparency) &&
           !has_transparency;
}

static SlSource *keep_channels(SlSource *inner, int64_t count)
{
    SlSource *source = sl_source_first_channels(inner, count);
    sl_source_take_after(source, inner);
    sl_source_copy_channels(source, inner);
    source->alpha = SL_ALPHA_REMOVED;
    source->info.kind = inner->info.kind;
    source->info.angles = g_steal_pointer(&inner->info.angles);
    source->info.beam = inner->info.beam;
    inner->info.beam.shifts = NULL;
    source->info.flats = inner->info.flats ? keep_channels(inner->info.flats, count) : NULL;
    source->info.darks = inner->info.darks ? keep_channels(inner->info.darks, count) : NULL;
    return source;
}

SlSource *sl_source_remove_alpha(SlSource *source)
{
    if (source->alpha != SL_ALPHA_STATED &&
        (source->alpha != SL_ALPHA_POSSIBLE || !sl_source_looks_to_have_alpha(source)))
        return sl_source_ref(source);
    int64_t last = source->info.shape.c - 1;
    SlSource *result = keep_channels(source, last);
    g_autoptr(SlSource) valid = sl_source_where_positive(source, (SlSpan){last, 1});
    result->valid = is_opaque(valid) ? g_steal_pointer(&source->valid) : g_steal_pointer(&valid);
    return result;
}
