/* What NeXus says of the detector that took a data set's frames. */
#pragma once

#include "core/data/source.h"
#include "core/io/formats/hdf5/hdf5-index.h"

/* Blanks the pixels of its pixel mask, and the gaps of a Pilatus or Eiger, also in the source's
 * flats and darks. */
bool sl_hdf5_mask_pixels(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source,
                         GError **error);

/* Mirrors the frames, flats and darks of a detector that NXtomo calls flipped. */
void sl_hdf5_undo_flips(const SlHdf5File *file, const SlHdf5Entry *data, SlSource *source);

/* An Eiger's master file links to its frames as data_000001, data_000002 and so on. */
const SlHdf5Entry *sl_hdf5_find_series(const GPtrArray *index);
SlSource *sl_hdf5_open_series(const SlHdf5File *file, const SlHdf5Entry *first, GError **error);
