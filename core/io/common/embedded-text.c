#include "core/io/common/embedded-text.h"

#include "core/io/common/format.h"
#include "core/io/formats/tiff/tiff-file.h"

bool sl_stamp_can_be_in(const char *path)
{
    g_autoptr(SlFile) file = sl_file_open(path, NULL);
    return file && (sl_png_format.recognizes(file) || sl_tiff_format.recognizes(file));
}

static char *read_from_tiff(const SlFile *file, GError **error)
{
    g_autoptr(SlTiff) tiff = sl_tiff_open(file, error);
    return tiff ? sl_tiff_private_tag(tiff, SL_STAMP_TIFF_TAG, &(uint32_t){0}) : NULL;
}

char *sl_stamp_read(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(SlFile) file = sl_file_open(path, &failure);
    g_autofree char *text = NULL;
    if (file && sl_png_format.recognizes(file))
        text = sl_png_read_stamp(file, &failure);
    else if (file && sl_tiff_format.recognizes(file))
        text = read_from_tiff(file, &failure);
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!text)
        sl_fail(error, SL_ERROR_DATA, _("%s: this image carries no recipe"), path);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}
