/* DICOM slices in the order of their positions, whatever their files are called. */
#pragma once

#include "core/data/source.h"

/* The series of that description or number; without one, the longest. */
SlSource *sl_dicom_series_open(const char *name, const GPtrArray *paths, const char *wanted,
                               GError **error);

/* Adds what `wanted` can choose; see datasets.h. */
void sl_dicom_series_list(const GPtrArray *paths, GPtrArray *datasets);
