/* What a TIFF says of its alpha and channels, and the meaning that our own results carry. */
#pragma once

#include "core/data/source.h"
#include "core/io/formats/tiff/tiff-description.h"

/* The source's shape and appearance are set, and the first page is current. */
bool sl_tiff_read_meaning(SlSource *source, const SlTiff *tiff,
                          const SlTiffDescription *description, GError **error);
