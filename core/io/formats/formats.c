#include "core/io/formats/formats.h"

#include "core/io/common/gzip.h"
#include "core/io/text/text.h"

const SlFormat sl_pdf_format = {.name = "PDF", .written_as = "pdf"};
const SlFormat sl_svg_format = {.name = "SVG", .written_as = "svg"};

/* A DICOM file may start as a TIFF does. The weakest signatures come last. */
/* clang-format off */
const SlFormat *const sl_formats[] = {
    &sl_dicom_format,
    &sl_png_format,
    &sl_pdf_format,
    &sl_svg_format,
    &sl_jpeg_format,
    &sl_npy_format,
    &sl_fits_format,
    &sl_tiff_format,
    &sl_hdf5_format,
    &sl_czi_format,
    &sl_nd2_format,
    &sl_lif_format,
    &sl_nifti_format,
    &sl_nrrd_format,
    &sl_xradia_format,
    &sl_cbf_format,
    &sl_bmp_format,
    &sl_metaimage_format,
    &sl_dm_format,
    &sl_zarr_format,
    &sl_edf_format,
    &sl_mrc_format,
    NULL,
};
/* clang-format on */

static const SlFormat *find_format(const SlFile *file, GError **error)
{
    for (const SlFormat *const *format = sl_formats; *format; format++)
        if ((*format)->open && (*format)->recognizes(file))
            return *format;
    g_autoptr(GString) names = g_string_new(NULL);
    for (const SlFormat *const *format = sl_formats; error && *format; format++)
        if ((*format)->open)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*format)->name);
    if (file->size == 0)
        sl_fail(error, SL_ERROR_DATA, _("%s: the file is empty"), file->path);
    else
        sl_fail(error, SL_ERROR_DATA,
                _("%s: not in a format that is read (%s); raw data needs its shape and type"),
                file->path, names->str);
    return NULL;
}

/* The file that stands for a folder of some format, or else the path itself. */
static char *find_entry(const char *path)
{
    for (const SlFormat *const *format = sl_formats; *format; format++) {
        char *entry = (*format)->find_in_folder ? (*format)->find_in_folder(path) : NULL;
        if (entry)
            return entry;
    }
    return g_strdup(path);
}

static SlFile *open_entry(const char *path, GError **error)
{
    g_autofree char *entry =
        g_file_test(path, G_FILE_TEST_IS_DIR) ? find_entry(path) : g_strdup(path);
    return sl_file_open(entry, error);
}

static SlFile *open_content(const char *path, bool start_only, GError **error)
{
    g_autoptr(SlFile) file = open_entry(path, error);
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
    options->dataset = format->list_datasets ? NULL : options->dataset;
    return source;
}

SlSource *sl_format_open(const char *path, GError **error)
{
    return sl_format_open_with(path, &(SlOpenOptions){0}, error);
}

GPtrArray *sl_list_datasets(const char *path)
{
    GPtrArray *datasets = sl_datasets_new();
    const SlFormat *format = sl_format_find(path);
    if (!format || !format->list_datasets)
        return datasets;
    SlFileSet *recording = sl_file_set_record(NULL);
    g_autoptr(SlFile) file = open_content(path, false, NULL);
    if (file && !(format->needs_path && file->is_unpacked))
        format->list_datasets(file, datasets);
    sl_file_set_record(recording);
    return datasets;
}

bool sl_format_for_output(const char *path, const SlFormat **found, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const SlFormat *const *format = sl_formats; *format; format++) {
        g_auto(GStrv) extensions =
            g_strsplit((*format)->written_as ? (*format)->written_as : "", " ", -1);
        for (char **extension = extensions; *extension; extension++) {
            g_autofree char *suffix = g_strconcat(".", *extension, NULL);
            g_autofree char *as_folder = g_strconcat(suffix, "/", NULL);
            if (g_str_has_suffix(lower, suffix) ||
                ((*format)->find_in_folder && g_str_has_suffix(lower, as_folder))) {
                *found = *format;
                return true;
            }
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", suffix);
        }
    }
    return sl_fail(error, SL_ERROR_USAGE, _("%s: the name must end in one of %s"), path,
                   known->str);
}

char *sl_format_output_extension(const SlFormat *format)
{
    return g_strndup(format->written_as, strcspn(format->written_as, " "));
}

static int rank_output(const SlFormat *format)
{
    return (format != &sl_tiff_format) + (format == &sl_png_format) + 2 * !format->sink;
}

const SlFormat **sl_list_output_formats(void)
{
    const SlFormat **list = g_new0(const SlFormat *, G_N_ELEMENTS(sl_formats)), **next = list;
    for (int rank = 0; rank < 4; rank++)
        for (const SlFormat *const *format = sl_formats; *format; format++)
            if ((*format)->written_as && rank_output(*format) == rank)
                *next++ = *format;
    return list;
}

bool sl_can_embed_text(const char *path)
{
    g_autoptr(SlFile) file = open_entry(path, NULL);
    const SlFormat *format = file ? find_format(file, NULL) : NULL;
    return format && format->read_embedded_text;
}

char *sl_embedded_text_read(const char *path, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(SlFile) file = open_entry(path, &failure);
    const SlFormat *format = file ? find_format(file, NULL) : NULL;
    g_autofree char *text =
        format && format->read_embedded_text ? format->read_embedded_text(file, &failure) : NULL;
    if (failure)
        g_propagate_error(error, g_steal_pointer(&failure));
    else if (!text)
        sl_fail(error, SL_ERROR_DATA, _("%s: this image carries no recipe"), path);
    return text ? sl_text_make_valid(text, (int64_t)strlen(text), path, error) : NULL;
}
