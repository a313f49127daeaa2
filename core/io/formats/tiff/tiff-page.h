/* The pixels of the current page of a TIFF file. */
#pragma once

#include "core/io/formats/tiff/tiff-file.h"

/* The type that holds the page's samples; SL_DTYPE_AUTO if there is none. */
SlDtype sl_tiff_page_dtype(const SlTiffPage *page);

bool sl_tiff_check_supported(const SlTiff *tiff, GError **error);

/* True if rows lie in the file as they are, so that they can be read without libtiff. */
bool sl_tiff_is_plain(const SlTiff *tiff);

/* Fills `samples` with the stored values of some rows, or their residuals, as (sample, y, x).
 * `shift` is added to the offsets of a plain page, to reach planes that have no directory. */
bool sl_tiff_read_rows(SlTiff *tiff, SlSpan rows, int64_t shift, bool gives_residuals,
                       float *samples, GError **error);
