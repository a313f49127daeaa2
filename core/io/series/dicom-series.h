/* DICOM slices in the order of their positions, whatever their files are called. */
#pragma once

#include "core/data/source.h"

/* The longest series among the files. */
SlSource *sl_dicom_series_open(const char *name, const GPtrArray *paths, GError **error);
