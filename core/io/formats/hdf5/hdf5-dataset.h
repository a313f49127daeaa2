/* A source over one HDF5 data set. Callers hold the lock. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/axes.h"
#include "core/io/formats/hdf5/hdf5-library.h"

#define SL_HDF5_MAX_NUMBERS (1 << 24) /* in a list of angles or keys */
/* With the lists of frames and the copy that are made from it, in arrays that double. */
#define SL_HDF5_BYTES_PER_NUMBER 64

/* Sets the rank, which may exceed SL_MAX_RANK, and the lengths. Returns SL_DTYPE_AUTO unless the
 * data set holds numbers. */
SlDtype sl_hdf5_describe(SlHid dataset, SlAxes *axes);

/* `letters` may be NULL for those of the data set's `axes` attribute, or else `fallback_letters`
 * where they fit the rank. */
SlSource *sl_hdf5_source_new(SlHid file, const char *name, const char *path, const char *letters,
                             const char *fallback_letters, GError **error);

SlAxes sl_hdf5_source_axes(const SlSource *source);

/* Narrows a source stored as ZYX to some of its frames (int64_t, rising). */
void sl_hdf5_source_keep_frames(SlSource *source, GArray *frames);

/* The frames are read mirrored. */
void sl_hdf5_source_flip(SlSource *source, bool flips_rows, bool flips_columns);

/* Pixels of each frame whose byte is not 0 are read as NaN. */
void sl_hdf5_source_blank(SlSource *source, GBytes *mask);

typedef struct {
    double scale, offset;
} SlHdf5Scaling;

/* Each value becomes scale * stored + offset. There is an SlHdf5Scaling for each place on the first
 * `rank` axes. */
void sl_hdf5_source_rescale(SlSource *source, GArray *scalings, int rank);

/* Every element as a double, and a 0 after the last. `unit`, unless NULL, gets that of the data
 * set, or NULL. */
GArray *sl_hdf5_read_numbers(SlHid file, const char *name, const char *path, char **unit,
                             GError **error);
