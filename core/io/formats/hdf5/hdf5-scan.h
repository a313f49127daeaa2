/* The layouts that make an HDF5 data set a tomographic scan: Data Exchange and NXtomo. */
#pragma once

#include "core/data/source.h"
#include "core/io/formats/hdf5/hdf5-index.h"

/* Opens the data set with the angles, flats and darks that its layout gives it, if any. */
SlSource *sl_hdf5_open_entry(const SlHdf5File *file, const SlHdf5Entry *data, const char *letters,
                             GError **error);
