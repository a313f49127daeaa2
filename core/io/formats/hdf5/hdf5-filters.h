/* Decoders for common HDF5 filters that Debian's plug-ins do not serve: they lack Zstandard, their
 * bitshuffle comes only with Python and MPI, and their LZF, the filter of h5py, does not load. */
#pragma once

#define SL_HDF5_LZF 32000
#define SL_HDF5_BITSHUFFLE 32008
#define SL_HDF5_ZSTD 32015

/* The caller holds the library's lock. */
void sl_hdf5_register_filters(void);
