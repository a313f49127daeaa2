/* What our own HDF5 results hold beside their values. Callers hold the lock. */
#pragma once

#include "core/io/formats/hdf5/hdf5-scan.h"

/* As sl_hdf5_open_entry(), with the meaning, valid region and raw intensities that were stored. */
SlSource *sl_hdf5_open_with_meaning(const SlHdf5File *file, const SlHdf5Entry *data,
                                    const char *letters, GError **error);

/* Leaves *bytes NULL if the file has no valid region. */
bool sl_hdf5_read_valid(SlHid file, const char *name, GBytes **bytes, GError **error);
