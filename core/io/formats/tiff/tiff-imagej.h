/* ImageJ's binary metadata: a label for each plane, and a colour table for each channel. */
#pragma once

#include "core/data/source.h"
#include "core/io/formats/tiff/tiff-file.h"

#define SL_IMAGEJ_SIZES_TAG 50838 /* of the header and each item, in bytes */
#define SL_IMAGEJ_ITEMS_TAG 50839

/* Names and colours the source's channels. A name is a label that all planes of a channel share.
 * The first page is current. */
void sl_imagej_read_channels(const SlTiff *tiff, SlSource *source);

/* Fills the two tags, of uint32 and bytes. They stay empty if there is nothing to say. */
void sl_imagej_format_channels(const SlImageInfo *info, GArray *sizes, GByteArray *items);
