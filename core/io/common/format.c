#include "core/io/common/format.h"

#include <string.h>

bool sl_file_has_bytes(const SlFile *file, int64_t offset, const char *bytes, int size)
{
    char found[16];
    g_assert(size <= (int)sizeof found);
    return sl_file_read(file, offset, found, size, NULL) && memcmp(found, bytes, size) == 0;
}

void sl_source_set_appearance(SlSource *source, bool is_color)
{
    SlImageInfo *info = &source->info;
    info->is_color = is_color;
    source->alpha = is_color && info->shape.c == 4 ? SL_ALPHA_POSSIBLE : SL_ALPHA_NONE;
    if (source->dtype == SL_DTYPE_BOOL) {
        info->kind = SL_KIND_MASK;
        info->white = 1;
    } else if (source->dtype == SL_DTYPE_UINT8) {
        info->white = UINT8_MAX;
    } else if (source->dtype == SL_DTYPE_UINT16 && is_color) {
        info->white = UINT16_MAX;
    }
}

void sl_source_copy_channels(SlSource *source, const SlSource *model)
{
    for (int64_t c = 0; model->info.channels && c < model->info.shape.c; c++)
        sl_source_set_channel(source, c, model->info.channels[c]);
}

void sl_source_set_color_channels(SlSource *source, int64_t first, const char *name)
{
    static const SlChannel colors[] = {{"red", 0xff0000}, {"green", 0x00ff00}, {"blue", 0x0000ff}};
    for (int c = 0; c < 3; c++) {
        g_autofree char *full = g_strconcat(name, " ", colors[c].name, NULL);
        sl_source_set_channel(source, first + c, (SlChannel){full, colors[c].color});
    }
}

void sl_source_take_after(SlSource *source, const SlSource *model)
{
    SlImageInfo *info = &source->info;
    SlShape shape = info->shape;
    *info = model->info;
    info->shape = shape;
    info->channels = NULL;
    info->angles = NULL;
    info->unmatched_angles = 0;
    info->flat_drift = (SlFlatDrift){0};
    info->beam = (SlBeam){0};
    info->flats = info->darks = NULL;
    if (info->kind == SL_KIND_PROJECTIONS || info->kind == SL_KIND_SINOGRAM)
        info->kind = SL_KIND_INTENSITY;
    sl_source_set_unit(source, model->info.unit);
    source->dtype = model->dtype;
    source->gaps = model->gaps;
    source->states_meaning = model->states_meaning;
    for (guint i = 0; i < model->warnings->len; i++)
        sl_source_warn(source, "%s", (const char *)model->warnings->pdata[i]);
}

void sl_source_offer_parts(SlSource *source, SlReadPart read_part, const SlAxes *chunk)
{
    source->read_part = read_part;
    source->chunk_channels = sl_axes_shape(chunk).c;
    source->chunk_columns = sl_axes_shape(chunk).x;
}
