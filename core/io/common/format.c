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
    if (source->dtype == SL_DTYPE_BOOL) {
        info->kind = SL_KIND_MASK;
        info->white = 1;
    } else if (source->dtype == SL_DTYPE_UINT8) {
        info->white = UINT8_MAX;
    } else if (source->dtype == SL_DTYPE_UINT16 && is_color) {
        info->white = UINT16_MAX;
    }
}

void sl_source_take_after(SlSource *source, const SlSource *model)
{
    const SlImageInfo *info = &model->info;
    source->dtype = model->dtype;
    source->info.kind = info->kind == SL_KIND_MASK ? SL_KIND_MASK : SL_KIND_INTENSITY;
    source->info.is_color = info->is_color;
    source->info.pixel_size = info->pixel_size;
    source->info.black = info->black;
    source->info.white = info->white;
    for (guint i = 0; i < model->warnings->len; i++)
        sl_source_warn(source, "%s", (const char *)model->warnings->pdata[i]);
}
