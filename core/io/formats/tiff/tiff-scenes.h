/* The images of a TIFF file: those of its OME-XML, an LSM's stage positions, or its series of like
 * pages. */
#pragma once

#include "core/io/formats/tiff/tiff-description.h"

/* Adds them to `datasets`, and narrows the file's pages to those of the one that is `wanted`. For
 * NULL they stay all that are like the first. Clear the description either way. */
bool sl_tiff_choose_scene(SlTiff *tiff, const char *wanted, GPtrArray *datasets,
                          SlTiffDescription *description, GError **error);
