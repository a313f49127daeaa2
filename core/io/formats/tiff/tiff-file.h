/* An open TIFF file and its list of pages. */
#pragma once

#include "core/data/info.h"
#include "core/io/common/file.h"

#include <tiffio.h>

/* What must agree between the pages of a stack. */
typedef struct {
    uint32_t width, height;
    uint16_t samples, bits, sample_format, photometric;
} SlTiffPage;

/* Pages that are alike, and that no description parts. */
typedef struct {
    SlTiffPage page;
    GArray *pages; /* int64_t: their directories */
} SlTiffSeries;

typedef struct {
    SlFile *file;
    TIFF *tiff;
    SlTiffPage page;     /* the first one that is no thumbnail, unless another was chosen */
    GArray *directories; /* uint64_t: the offset of each */
    GArray *pages;       /* int64_t: the directories that are like `page` */
    GArray *series;      /* SlTiffSeries, of all pages but thumbnails */
    uint64_t position;
    bool ran_past_end;
    char *complaint; /* libtiff's first error since it was last taken */
} SlTiff;

/* Leaves the first page current. */
SlTiff *sl_tiff_open(const SlFile *file, GError **error);
void sl_tiff_close(SlTiff *tiff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlTiff, sl_tiff_close)

/* Takes these directories for the pages, and makes the first current. */
bool sl_tiff_choose_pages(SlTiff *tiff, const int64_t *directories, guint count, GError **error);

/* Makes a directory current. Fails unless it is like the first page. */
bool sl_tiff_go_to(SlTiff *tiff, int64_t directory, GError **error);

/* Reports libtiff's complaint. */
bool sl_tiff_fail(SlTiff *tiff, GError **error);

/* These read a tag of the current directory. */
uint16_t sl_tiff_short_tag(const SlTiff *tiff, uint32_t tag);

/* "" if the tag, which is one of libtiff's own texts, is absent. */
const char *sl_tiff_text_tag(const SlTiff *tiff, uint32_t tag);

/* An entry as the directory holds it, for the tags that libtiff hides or cuts short. */
typedef struct {
    uint32_t type, count; /* the count is 0 if there is no such entry */
    uint8_t value[8];     /* or its offset */
} SlTiffEntry;

SlTiffEntry sl_tiff_find_entry(const SlTiff *tiff, uint32_t tag);

/* A maker's own tag of one double; 0 if there is none. */
double sl_tiff_private_double(const SlTiff *tiff, uint32_t tag);

/* True if it names a predictor that libtiff passes over, as its compression has none. */
bool sl_tiff_has_stray_predictor(const SlTiff *tiff);

/* A maker's own tag of 32-bit numbers, until another directory is current; NULL if there is none.
 */
const uint32_t *sl_tiff_private_numbers(const SlTiff *tiff, uint32_t tag, uint32_t *count);

/* A maker's own tag of bytes or text, with a zero after it; NULL if there is none. */
char *sl_tiff_private_tag(const SlTiff *tiff, uint32_t tag, uint32_t *size);
