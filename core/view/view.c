#include "core/view/view.h"

const char *const sl_show_names[] = {"auto", "result", "picture", "projection", "sinogram", NULL};
const char *const sl_plane_names[] = {"xy", "xz", "yz", NULL};
const char *const sl_compare_names[] = {"off", "wipe", "side-by-side", "difference", NULL};

void sl_content_choose_slice(SlContent *content, int64_t z, int64_t depth)
{
    if (depth != content->depth)
        content->other = (SlSliceChoice){content->z, content->depth};
    content->z = z;
    content->depth = depth;
}

int64_t sl_content_slice(const SlContent *content, int64_t depth)
{
    int64_t z = content->z;
    if (content->depth > 0 && content->depth != depth)
        z = content->other.depth == depth ? content->other.z : SL_MIDDLE_SLICE;
    return z == SL_MIDDLE_SLICE ? depth / 2 : CLAMP(z, 0, depth - 1);
}

void sl_view_choose_channel(SlView *view, int64_t channel)
{
    SlStyle *style = &view->style;
    if (view->content.channel < SL_COMPOSITE_CHANNELS)
        style->channel_ranges[view->content.channel] =
            (SlChannelRange){style->has_range, style->low, style->high};
    SlChannelRange range =
        channel < SL_COMPOSITE_CHANNELS ? style->channel_ranges[channel] : (SlChannelRange){0};
    view->volume.look.has_level &= channel == view->content.channel;
    view->content.channel = channel;
    style->has_range = range.is_set;
    style->low = range.low;
    style->high = range.high;
}

static bool panes_equal(const SlPanes *a, const SlPanes *b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a->profile); i++)
        if (a->profile[i] != b->profile[i])
            return false;
    return a->has_profile == b->has_profile && a->profile_width == b->profile_width &&
           a->explains == b->explains;
}

bool sl_view_looks_alike(const SlView *a, const SlView *b)
{
    return sl_style_equal(&a->style, &b->style) && panes_equal(&a->panes, &b->panes) &&
           sl_volume_look_equal(&a->volume.look, &b->volume.look) &&
           a->content.overlays == b->content.overlays &&
           a->content.is_composite == b->content.is_composite &&
           a->content.compare == b->content.compare && a->content.reference == b->content.reference;
}
