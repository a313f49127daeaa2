/* Finds the faults that the HDF5 library would read as zeros. Callers hold the lock. */
#pragma once

#include "core/io/formats/hdf5/hdf5-library.h"

typedef struct {
    GHashTable *files; /* each path that the data lies in, to a pointer to its fingerprint */
    int compressed_datasets;
    bool has_unwritten_parts;
} SlHdf5Storage;

/* Fails if a filter, a source of a virtual data set or an external file is missing or too short.
 * Clear the storage either way. */
bool sl_hdf5_storage_check(SlHid dataset, const char *name, SlHdf5Storage *storage, GError **error);
bool sl_hdf5_storage_check_unchanged(const SlHdf5Storage *storage, GError **error);
void sl_hdf5_storage_clear(SlHdf5Storage *storage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlHdf5Storage, sl_hdf5_storage_clear)
