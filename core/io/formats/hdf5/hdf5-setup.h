/* What a scan file says about its experiment: pixel size, beam energy and detector distance. */
#pragma once

#include "core/io/formats/hdf5/hdf5-scan.h"

/* A value counts only if it has a unit that we know. */
void sl_hdf5_read_setup(const SlHdf5File *file, const SlHdf5Entry *data, SlImageInfo *info);

/* The entry at `relative` from the data's detector: the group that holds the data, or for
 * ENTRY/data the group ENTRY/instrument/detector. */
const SlHdf5Entry *sl_hdf5_find_of_detector(const GPtrArray *index, const SlHdf5Entry *data,
                                            const char *relative);
