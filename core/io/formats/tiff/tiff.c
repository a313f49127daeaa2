/* TIFF: arranges the pages of one or more files as an image. */
#include "core/io/common/embedded-text.h"
#include "core/io/common/format.h"
#include "core/io/common/relabel.h"
#include "core/io/common/sink.h"
#include "core/io/formats/tiff/tiff-description.h"
#include "core/io/formats/tiff/tiff-meaning.h"
#include "core/io/formats/tiff/tiff-page.h"
#include "core/io/formats/tiff/tiff-scenes.h"

#include <string.h>

/* Of a multi-file set, beside the one opened. Channels often lie in a file each. */
#define OPEN_FILES 16

typedef struct {
    SlTiff *tiff;
    SlTiffDescription description;
    GArray *map;         /* SlTiffPlace of each plane in (t, z, c) order; NULL if the pages are */
    int64_t plane_bytes; /* above 0 if all planes follow the first and have no directories */
    int page_channels;
    bool uses_palette;
    bool flips_rows, flips_columns, is_transposed; /* in this order, to stand upright */
    float scale, offset;                           /* value = scale * stored + offset */
    float *calibrated;                             /* or the value of each stored number */
    struct {
        int number;
        SlTiff *tiff;
    } others[OPEN_FILES];
    SlFileSet *other_versions; /* as they were at opening */
} Stack;

/* In place, with the indices in the first of `channels` planes. */
static bool apply_palette(SlTiff *tiff, int channels, int64_t count, float *samples, GError **error)
{
    uint16_t *colors[3];
    if (!TIFFGetField(tiff->tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2]))
        return sl_tiff_fail(tiff, error);
    int shift = 0; /* some writers store 8-bit colours, against the specification */
    for (int i = 0; i < 1 << tiff->page.bits; i++)
        shift = (colors[0][i] | colors[1][i] | colors[2][i]) > UINT8_MAX ? 8 : shift;
    for (int c = channels - 1; c >= 0; c--)
        for (int64_t i = 0; i < count; i++)
            samples[c * count + i] = (float)(colors[c][(int)samples[i]] >> shift);
    return true;
}

static SlTiff *find_file(Stack *stack, int number, GError **error)
{
    if (number == 0)
        return stack->tiff;
    int slot = number % OPEN_FILES;
    if (stack->others[slot].number == number)
        return stack->others[slot].tiff;
    const char *path = stack->description.other_files->pdata[number - 1];
    if (!sl_path_check_unchanged(path, sl_file_set_fingerprint(stack->other_versions, path), error))
        return NULL;
    g_autoptr(SlFile) file = sl_file_open(path, error);
    g_autoptr(SlTiff) tiff = file ? sl_tiff_open(file, error) : NULL;
    if (!tiff)
        return NULL;
    if (memcmp(&tiff->page, &stack->tiff->page, sizeof tiff->page) != 0) {
        sl_fail(error, SL_ERROR_DATA, _("%s: differs in size or type from %s"), path,
                stack->tiff->file->path);
        return NULL;
    }
    sl_tiff_close(stack->others[slot].tiff);
    stack->others[slot].number = number;
    return stack->others[slot].tiff = g_steal_pointer(&tiff);
}

static bool read_plane(Stack *stack, int64_t plane, SlSpan rows, bool gives_residuals,
                       float *samples, GError **error)
{
    int64_t page = stack->plane_bytes ? 0 : plane;
    int64_t shift = stack->plane_bytes ? sl_tiff_stored_plane(&stack->description, plane) : 0;
    SlTiffPlace place = stack->map
                            ? g_array_index(stack->map, SlTiffPlace, plane)
                            : (SlTiffPlace){0, g_array_index(stack->tiff->pages, int64_t, page)};
    SlTiff *tiff = find_file(stack, place.file, error);
    int64_t count = rows.count * stack->tiff->page.width;
    if (!tiff || !sl_file_check_unchanged(tiff->file, error) ||
        !sl_tiff_go_to(tiff, place.directory, error) || !sl_tiff_check_supported(tiff, error) ||
        !sl_tiff_read_rows(tiff, rows, shift * stack->plane_bytes, gives_residuals, samples, error))
        return false;
    for (int64_t i = 0; stack->offset != 0 && i < count; i++)
        samples[i] = stack->scale * samples[i] + stack->offset;
    for (int64_t i = 0; stack->calibrated && i < count; i++)
        samples[i] = stack->calibrated[(int)samples[i]];
    return !stack->uses_palette || apply_palette(tiff, stack->page_channels, count, samples, error);
}

static bool read_planes(SlSource *source, SlBox box, bool gives_residuals, float *samples,
                        GError **error)
{
    Stack *stack = source->state;
    SlShape shape = source->info.shape;
    int64_t planes_per_slice = shape.c / stack->page_channels;
    int64_t first = (box.t * shape.z + box.z.start) * planes_per_slice;
    if (stack->flips_rows)
        box.y.start = shape.y - sl_span_end(box.y);
    for (int64_t i = 0; i < box.z.count * planes_per_slice; i++)
        if (!read_plane(stack, first + i, box.y, gives_residuals,
                        samples + i * stack->page_channels * box.y.count * shape.x, error))
            return false;
    sl_flip_planes(samples, box.z.count * shape.c, box.y.count, shape.x, stack->flips_rows,
                   stack->flips_columns);
    return true;
}

static bool read_stack(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_planes(source, box, false, samples, error);
}

/* The wide types that have any have no palette or offset. */
static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_planes(source, box, true, samples, error);
}

static void free_stack(void *data)
{
    Stack *stack = data;
    sl_tiff_close(stack->tiff);
    for (int slot = 0; slot < OPEN_FILES; slot++)
        sl_tiff_close(stack->others[slot].tiff);
    sl_tiff_description_clear(&stack->description);
    g_clear_pointer(&stack->map, g_array_unref);
    g_clear_pointer(&stack->other_versions, sl_file_set_free);
    g_free(stack->calibrated);
    g_free(stack);
}

static const SlSourceClass tiff_class = {"tiff", read_stack, free_stack, read_residuals};

bool sl_tiff_spans_files(const SlSource *source)
{
    const Stack *stack = source->state;
    return source->class == &tiff_class && stack->map && stack->description.other_files;
}

/* ImageJ gives a stack beyond 4 GB one directory, and the planes follow each other. */
static bool follow_first_plane(Stack *stack, int64_t planes, GError **error)
{
    const SlTiffPage *page = &stack->tiff->page;
    const SlFile *file = stack->tiff->file;
    stack->plane_bytes = ((int64_t)page->width * page->samples * page->bits + 7) / 8 * page->height;
    uint64_t start = TIFFGetStrileOffset(stack->tiff->tiff, 0);
    return (start < (uint64_t)file->size &&
            planes <= (file->size - (int64_t)start) / stack->plane_bytes) ||
           sl_fail_truncated(file->path, error);
}

static const char *find_missing_file(const SlTiffDescription *description)
{
    const GPtrArray *paths = description->other_files;
    for (guint i = 0; paths && i < paths->len; i++)
        if (!g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
            return paths->pdata[i];
    return description->missing_metadata;
}

static bool arrange_pages(SlSource *source, bool has_given_axes, GError **error)
{
    Stack *stack = source->state;
    const SlTiffDescription *description = &stack->description;
    const SlTiff *tiff = stack->tiff;
    int64_t pages = tiff->pages->len;
    int64_t planes = description->t * description->z * description->c;
    SlShape *shape = &source->info.shape;
    *shape = (SlShape){1, pages, stack->page_channels, tiff->page.height, tiff->page.width};

    const char *missing = find_missing_file(description);
    if (missing)
        return has_given_axes ||
               sl_fail(error, SL_ERROR_DATA,
                       _("%s: %s, a part of this OME-TIFF, is missing; give axes to read this "
                         "file's pages alone"),
                       source->name, missing);
    if (description->is_metamorph && !sl_tiff_is_plain(tiff))
        return sl_fail(error, SL_ERROR_DATA, _("%s: compressed MetaMorph stacks are not read"),
                       source->name);
    if (!description->is_ome && pages == 1 && planes > 1 && sl_tiff_is_plain(tiff)) {
        if (!follow_first_plane(stack, planes, error))
            return false;
    } else if (description->is_ome || description->runs || planes == pages) {
        if (!sl_check_memory(MIN(planes, MAX(pages, SL_TIFF_MAX_COUNT)), 4 * sizeof(SlTiffPlace),
                             source->name, error))
            return false;
        stack->map = sl_tiff_description_map(description, tiff);
    }
    if (stack->map || stack->plane_bytes) {
        shape->t = description->t;
        shape->z = description->z;
        shape->c *= description->c;
    } else if (planes > 1) {
        sl_source_warn(source,
                       _("%s: describes %lld planes but has %lld, which are read as slices"),
                       source->name, (long long)planes, (long long)pages);
    }
    return sl_shape_check(*shape, source->name, error);
}

static bool has_gray_palette(const SlTiff *tiff)
{
    uint16_t *colors[3];
    size_t size = sizeof(uint16_t) << tiff->page.bits;
    return TIFFGetField(tiff->tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2]) &&
           memcmp(colors[0], colors[1], size) == 0 && memcmp(colors[0], colors[2], size) == 0;
}

/* ImageJ's colour tables and inversion are only ways to show the values. */
static bool choose_values(SlSource *source, bool gives_indices, GError **error)
{
    Stack *stack = source->state;
    const SlTiffDescription *description = &stack->description;
    const SlTiffPage *page = &stack->tiff->page;
    stack->uses_palette = page->photometric == PHOTOMETRIC_PALETTE && !description->is_imagej &&
                          !description->is_ome && !description->is_lsm && !gives_indices;
    stack->page_channels =
        stack->uses_palette && !has_gray_palette(stack->tiff) ? 3 : page->samples;
    source->dtype = stack->uses_palette ? SL_DTYPE_UINT8 : sl_tiff_page_dtype(page);
    if (page->photometric == PHOTOMETRIC_MINISWHITE && page->sample_format == SAMPLEFORMAT_UINT &&
        page->bits <= 16 && !description->is_imagej) {
        stack->scale = -1;
        stack->offset = (float)((1 << page->bits) - 1);
    } else if (sl_calibration_is_signed(&description->values) && source->dtype == SL_DTYPE_UINT16) {
        stack->scale = 1;
        stack->offset = INT16_MIN;
        source->dtype = SL_DTYPE_INT16;
        sl_source_set_unit(source, description->value_unit);
    } else if (description->values.is_set && page->samples == 1 &&
               (source->dtype == SL_DTYPE_UINT8 || source->dtype == SL_DTYPE_UINT16)) {
        stack->calibrated = sl_calibration_table(&description->values, page->bits);
        if (!stack->calibrated)
            return sl_fail(error, SL_ERROR_DATA,
                           _("%s: ImageJ's calibration function %d is not known; convert the image "
                             "to 32 bits there"),
                           source->name, description->values.function);
        source->dtype = SL_DTYPE_FLOAT32;
        sl_source_set_unit(source, description->value_unit);
    }
    source->gaps = description->flags_gaps ? SL_GAPS_FLAGGED : SL_GAPS_NONE;
    return true;
}

/* ImageJ and the readers of OME and LSM files show the rows as stored, whatever the tag says. */
static void choose_orientation(Stack *stack)
{
    const SlTiffDescription *description = &stack->description;
    int tag = description->is_imagej || description->is_ome || description->is_lsm
                  ? ORIENTATION_TOPLEFT
                  : sl_tiff_short_tag(stack->tiff, TIFFTAG_ORIENTATION);
    stack->flips_rows = tag == ORIENTATION_BOTRIGHT || tag == ORIENTATION_BOTLEFT ||
                        tag == ORIENTATION_RIGHTTOP || tag == ORIENTATION_RIGHTBOT;
    stack->flips_columns = tag == ORIENTATION_TOPRIGHT || tag == ORIENTATION_BOTRIGHT ||
                           tag == ORIENTATION_RIGHTBOT || tag == ORIENTATION_LEFTBOT;
    stack->is_transposed = tag >= ORIENTATION_LEFTTOP && tag <= ORIENTATION_LEFTBOT;
}

static SlSource *stand_upright(SlSource *stored, GError **error)
{
    const Stack *stack = stored->state;
    if (stack->description.has_thin_pages)
        return sl_source_relabel(stored, "YXC", error);
    if (!stack->is_transposed)
        return sl_source_ref(stored);
    SlAxes axes = sl_axes_of_shape(stored->info.shape, false), turned = axes;
    memcpy(turned.letters + axes.rank - 2, "XY", 2);
    return sl_source_relabel_axes(stored, &axes, turned.letters, error);
}

/* The images of OME and LSM files are always read one at a time, and other pages as one stack. */
static void warn_of_meaning(SlSource *source, const GPtrArray *datasets, const char *wanted)
{
    const Stack *stack = source->state;
    if (stack->offset > 1)
        sl_source_warn(source, _("%s: stores white as 0, so each value is read as %d minus it"),
                       source->name, (int)stack->offset);
    guint pages = 0;
    for (guint i = 0; i < stack->tiff->series->len; i++)
        pages += g_array_index(stack->tiff->series, SlTiffSeries, i).pages->len;
    if (stack->description.is_ome ? stack->map != NULL : pages > stack->tiff->pages->len)
        sl_source_warn_of_datasets(source, datasets, wanted);
}

static void note_other_files(Stack *stack)
{
    const GPtrArray *paths = stack->description.other_files;
    stack->other_versions = sl_file_set_new();
    for (guint i = 0; paths && i < paths->len; i++) {
        sl_note_read(paths->pdata[i]);
        sl_file_set_add(stack->other_versions, paths->pdata[i], NULL);
    }
}

static SlSource *open_values(const SlFile *file, const SlOpenOptions *options, bool gives_indices,
                             GError **error)
{
    Stack *stack = g_new0(Stack, 1);
    stack->tiff = sl_tiff_open(file, error);
    g_autoptr(SlSource) source = sl_source_new(&tiff_class, file->path, stack);
    g_autoptr(GPtrArray) datasets = sl_datasets_new();
    if (!stack->tiff ||
        !sl_tiff_choose_scene(stack->tiff, options->dataset, datasets, &stack->description,
                              error) ||
        !sl_tiff_check_supported(stack->tiff, error))
        return NULL;
    source->info.pixel_size = stack->description.pixel_size;
    source->info.time_step = stack->description.time_step;
    note_other_files(stack);
    choose_orientation(stack);
    if (!choose_values(source, gives_indices, error) ||
        !arrange_pages(source, options->axes != NULL, error))
        return NULL;
    stack->description.has_thin_pages &= !options->axes;
    warn_of_meaning(source, datasets, options->dataset);

    const SlTiffPage *page = &stack->tiff->page;
    bool is_color = stack->description.is_color || stack->uses_palette ||
                    page->photometric == PHOTOMETRIC_RGB || page->photometric == PHOTOMETRIC_YCBCR;
    sl_source_set_appearance(source, is_color && source->info.shape.c >= 3);
    if (source->info.white > 0 && !stack->uses_palette)
        source->info.white = (1 << page->bits) - 1;
    return sl_tiff_read_meaning(source, stack->tiff, &stack->description, error)
               ? g_steal_pointer(&source)
               : NULL;
}

static SlSource *open_tiff(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    g_autoptr(SlSource) stored = open_values(file, options, false, error);
    g_autoptr(SlSource) source = stored ? stand_upright(stored, error) : NULL;
    if (!source || !((const Stack *)stored->state)->uses_palette || !source->info.is_color)
        return g_steal_pointer(&source);
    g_autoptr(SlSource) indices = open_values(file, options, true, error);
    source->indices = indices ? stand_upright(indices, error) : NULL;
    return source->indices ? g_steal_pointer(&source) : NULL;
}

static void list_scenes(const SlFile *file, GPtrArray *datasets)
{
    g_autoptr(SlTiff) tiff = sl_tiff_open(file, NULL);
    g_auto(SlTiffDescription) description = {0};
    if (tiff)
        sl_tiff_choose_scene(tiff, NULL, datasets, &description, NULL);
}

static bool is_tiff(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "II*\0", 4) || sl_file_has_bytes(file, 0, "MM\0*", 4) ||
           sl_file_has_bytes(file, 0, "II+\0", 4) || sl_file_has_bytes(file, 0, "MM\0+", 4);
}

static char *read_embedded_text(const SlFile *file, GError **error)
{
    g_autoptr(SlTiff) tiff = sl_tiff_open(file, error);
    return tiff ? sl_tiff_private_tag(tiff, SL_EMBEDDED_TIFF_TAG, &(uint32_t){0}) : NULL;
}

const SlFormat sl_tiff_format = {
    .name = "TIFF",
    .extensions = "tif tiff btf lsm stk",
    .mime_type = "image/tiff",
    .reads = "BigTIFF, both byte orders, strips, tiles, planar, palette, integers and floats up to "
             "64 bits, the compressions of the installed libtiff; ImageJ hyperstacks, OME-TIFF, "
             "LSM, MetaMorph and ScanImage; see [TIFF](formats.md#tiff)",
    .calibration =
        "the tags of ImageJ, OME, LSM, MetaMorph, FEI, Tescan, Zeiss SEM, JEOL SightX, "
        "DigitalMicrograph and Dectris; else a resolution that is not one of screens or print",
    .recognizes = is_tiff,
    .list_datasets = list_scenes,
    .open = open_tiff,
    .read_embedded_text = read_embedded_text,
    .written_as = "tif tiff",
    .sink = &sl_tiff_sink,
};
