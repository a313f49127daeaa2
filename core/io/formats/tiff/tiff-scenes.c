#include "core/io/formats/tiff/tiff-scenes.h"

#include "core/io/common/datasets.h"
#include "core/io/formats/tiff/tiff-page.h"

#include <string.h>

/* What parsing takes at most: an empty line of ImageJ's is a block and two links. */
#define DESCRIPTION_BYTES_PER_LETTER 64
/* The name of a plain stack, whose pages have the numbers. */
#define ALL_PAGES "all"

static bool describe(const SlTiff *tiff, int64_t image, GPtrArray *datasets,
                     SlTiffDescription *description, GError **error)
{
    const char *text = sl_tiff_text_tag(tiff, TIFFTAG_IMAGEDESCRIPTION);
    if (!sl_check_memory((int64_t)strlen(text), DESCRIPTION_BYTES_PER_LETTER, tiff->file->path,
                         error))
        return false;
    sl_tiff_description_clear(description);
    *description = sl_tiff_describe(tiff, image, datasets);
    return true;
}

static void add_pages(GPtrArray *datasets, const char *name, const SlTiffPage *page, SlShape planes)
{
    SlShape shape = {planes.t, planes.z, planes.c * page->samples, page->height, page->width};
    SlDtype dtype = sl_tiff_page_dtype(page);
    sl_datasets_add(datasets, name, shape, dtype == SL_DTYPE_AUTO ? SL_DTYPE_FLOAT32 : dtype);
}

/* The images may differ in size and type, so the chosen one's first page becomes the model. */
static bool choose_ome(SlTiff *tiff, const char *wanted, const GPtrArray *datasets,
                       SlTiffDescription *description, GError **error)
{
    int64_t index = wanted ? sl_datasets_choose(datasets, wanted, tiff->file->path, error) : 0;
    if (index < 0 || (wanted && !describe(tiff, index, NULL, description, error)))
        return false;
    if (index > 0 && !description->runs)
        return sl_fail(error, SL_ERROR_DATA, _("%s: does not say which pages hold %s"),
                       tiff->file->path, wanted);
    for (guint i = 0; datasets->len > 1 && description->runs && i < description->runs->len; i++) {
        const SlTiffRun *run = &g_array_index(description->runs, SlTiffRun, i);
        if (run->file != 0 || run->directory >= tiff->directories->len)
            continue;
        if ((index > 0 || run->directory != g_array_index(tiff->pages, int64_t, 0)) &&
            !sl_tiff_choose_pages(tiff, &run->directory, 1, error))
            return false;
        break;
    }
    description->c = MAX(description->c / tiff->page.samples, 1);
    return true;
}

static bool choose_position(SlTiff *tiff, const char *wanted, GPtrArray *datasets,
                            const SlTiffDescription *description, GError **error)
{
    int64_t count = MAX(description->positions, 1), pages = tiff->pages->len / count;
    for (int64_t i = 0; i < count; i++)
        add_pages(datasets, NULL, &tiff->page,
                  (SlShape){description->t, description->z, .c = description->c});
    int64_t index = sl_datasets_choose(datasets, wanted, tiff->file->path, error);
    return index >= 0 &&
           (count == 1 ||
            sl_tiff_choose_pages(tiff, &g_array_index(tiff->pages, int64_t, index * pages),
                                 (guint)pages, error));
}

static bool choose_series(SlTiff *tiff, const char *wanted, GPtrArray *datasets,
                          SlTiffDescription *description, GError **error)
{
    const SlTiffSeries *all = (const void *)tiff->series->data;
    bool is_stack = tiff->series->len == 1 && tiff->pages->len > 1;
    for (guint i = 0; i < tiff->series->len; i++)
        add_pages(datasets, is_stack ? ALL_PAGES : NULL, &all[i].page,
                  (SlShape){1, all[i].pages->len, .c = 1});
    if (!wanted)
        return true;
    int64_t index;
    if (is_stack && g_ascii_string_to_signed(wanted, 10, 0, tiff->pages->len - 1, &index, NULL))
        return sl_tiff_choose_pages(tiff, &g_array_index(tiff->pages, int64_t, index), 1, error);
    index = sl_datasets_choose(datasets, wanted, tiff->file->path, error);
    return index >= 0 &&
           sl_tiff_choose_pages(tiff, (const void *)all[index].pages->data, all[index].pages->len,
                                error) &&
           describe(tiff, -1, NULL, description, error);
}

bool sl_tiff_choose_scene(SlTiff *tiff, const char *wanted, GPtrArray *datasets,
                          SlTiffDescription *description, GError **error)
{
    if (!describe(tiff, -1, datasets, description, error))
        return false;
    if (description->is_ome)
        return choose_ome(tiff, wanted, datasets, description, error);
    bool has_axes = description->t * description->z * description->c > 1;
    return description->positions > 1 || (has_axes && tiff->series->len == 1)
               ? choose_position(tiff, wanted, datasets, description, error)
               : choose_series(tiff, wanted, datasets, description, error);
}
