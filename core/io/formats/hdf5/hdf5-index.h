/* Every numeric data set of an HDF5 file, under each path that leads to it. */
#pragma once

#include "core/io/common/axes.h"
#include "core/io/formats/hdf5/hdf5-library.h"

typedef struct {
    char *path;
    const char *name; /* the last part of the path */
    int object;       /* equal for paths to one data set; 0 for a link that leads nowhere */
    SlAxes axes;
    SlDtype dtype;
    GHashTable *by_path; /* of all entries of its index */
} SlHdf5Entry;

/* Returns an array of SlHdf5Entry pointers. The caller holds the lock. */
GPtrArray *sl_hdf5_index_new(SlHid file);

/* NULL if there is no such entry. */
const SlHdf5Entry *sl_hdf5_index_find(const GPtrArray *index, const char *path);

/* The entry called `name` in the same group as `entry`, or NULL. */
const SlHdf5Entry *sl_hdf5_index_sibling(const GPtrArray *index, const SlHdf5Entry *entry,
                                         const char *name);

/* The same, beside any path to the data set. */
const SlHdf5Entry *sl_hdf5_index_find_beside(const GPtrArray *index, const SlHdf5Entry *entry,
                                             const char *name);

/* The entry at `relative` from beside the data set, or else from the nearest group above it. */
const SlHdf5Entry *sl_hdf5_index_find_near(const GPtrArray *index, const SlHdf5Entry *entry,
                                           const char *relative);

typedef struct {
    SlHid file;
    const char *name; /* of the file, for messages */
    const GPtrArray *index;
} SlHdf5File;

/* These take NULL for an entry that is absent. The first gives "" for an attribute that is. */
char *sl_hdf5_entry_text(const SlHdf5File *file, const SlHdf5Entry *entry, const char *attribute);
int sl_hdf5_entry_numbers(const SlHdf5File *file, const SlHdf5Entry *entry, const char *attribute,
                          double *values, int capacity);
double sl_hdf5_entry_value(const SlHdf5File *file, const SlHdf5Entry *entry, double absent);
