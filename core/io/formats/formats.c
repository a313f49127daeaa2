#include "core/io/formats/formats.h"

#include "core/io/common/gzip.h"
#include "core/io/text/text.h"

/* A DICOM file may start as a TIFF does. The weakest signatures come last. */
static const SlFormat *const formats[] = {
    &sl_dicom_format, &sl_png_format,  &sl_jpeg_format, &sl_npy_format, &sl_fits_format,
    &sl_tiff_format,  &sl_hdf5_format, &sl_edf_format,  &sl_mrc_format,
};

static const SlFormat *find_format(const SlFile *file, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->recognizes(file))
            return formats[i];
    if (file->size == 0)
        sl_fail(error, SL_ERROR_DATA, _("%s: the file is empty"), file->path);
    else
        sl_fail(error, SL_ERROR_DATA,
                _("%s: not a PNG, JPEG, TIFF, NPY, HDF5, MRC, FITS, EDF or DICOM file; raw data "
                  "needs its shape and type"),
                file->path);
    return NULL;
}

static SlFile *open_content(const char *path, bool start_only, GError **error)
{
    g_autoptr(SlFile) file = sl_file_open(path, error);
    if (!file || (sl_file_is_gzip(file) && !sl_file_unpack(file, start_only, error)))
        return NULL;
    return g_steal_pointer(&file);
}

SlFile *sl_format_open_content(const char *path, GError **error)
{
    return open_content(path, false, error);
}

const SlFormat *sl_format_find(const char *path)
{
    SlFileSet *recording = sl_file_set_record(NULL);
    g_autoptr(SlFile) file = open_content(path, true, NULL);
    sl_file_set_record(recording);
    return file ? find_format(file, NULL) : NULL;
}

SlSource *sl_format_open_with(const char *path, SlOpenOptions *options, GError **error)
{
    /* Bare samples may start with any bytes, so for them the name decides. */
    bool is_bare = options->raw && !g_str_has_suffix(path, ".gz");
    g_autoptr(SlFile) file = is_bare ? sl_file_open(path, error) : open_content(path, false, error);
    if (!file)
        return NULL;
    const SlFormat *format = options->raw ? &sl_headerless_format : find_format(file, error);
    if (!format)
        return NULL;
    if (format->needs_path && file->is_unpacked) {
        sl_fail(error, SL_ERROR_DATA, _("%s: is packed with gzip; unpack it first"), path);
        return NULL;
    }
    SlSource *source = format->open(file, options, error);
    options->raw = NULL;
    options->axes = format->applies_axes ? NULL : options->axes;
    options->dataset = format->has_datasets ? NULL : options->dataset;
    return source;
}

SlSource *sl_format_open(const char *path, GError **error)
{
    return sl_format_open_with(path, &(SlOpenOptions){0}, error);
}

bool sl_can_embed_text(const char *path)
{
    g_autoptr(SlFile) file = sl_file_open(path, NULL);
    const SlFormat *format = file ? find_format(file, NULL) : NULL;
    return format && format->read_embedded_text;
}

char *sl_embedded_text_read(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(SlFile) file = sl_file_open(path, &failure);
    const SlFormat *format = file ? find_format(file, NULL) : NULL;
    g_autofree char *text =
        format && format->read_embedded_text ? format->read_embedded_text(file, &failure) : NULL;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!text)
        sl_fail(error, SL_ERROR_DATA, _("%s: this image carries no recipe"), path);
    return text ? sl_text_make_valid(text, (int64_t)strlen(text), path, error) : NULL;
}
