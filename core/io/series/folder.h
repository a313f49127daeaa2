/* A folder of numbered images as one stack, with the flats, darks and angles that lie with them. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

/* `name` may also be a scanner's file in the folder. Clears options->dataset if it has chosen a
 * DICOM series. */
SlSource *sl_folder_open(const char *name, SlOpenOptions *options, GError **error);

/* Adds the series of a folder of DICOM files. Other folders have none. */
void sl_folder_list_datasets(const char *path, GPtrArray *datasets);
