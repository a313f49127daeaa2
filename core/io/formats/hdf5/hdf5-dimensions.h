/* The layouts that describe each axis of an array: Velox and Berkeley EMD, MINC2 and NXdata. */
#pragma once

#include "core/data/source.h"
#include "core/io/formats/hdf5/hdf5-index.h"

#define SL_HDF5_MINC_IMAGE "/minc-2.0/image/0/image"

/* True for the arrays in which these layouts keep their settings. */
bool sl_hdf5_is_setting(const SlHdf5Entry *entry);

/* Opens any data set, with the axes, pixel size and time step that its layout gives it. */
SlSource *sl_hdf5_open_described(const SlHdf5File *file, const SlHdf5Entry *data,
                                 const char *letters, GError **error);
