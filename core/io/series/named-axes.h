/* A series whose names give its axes, as "img_t3_z012_ch1.tif" does. */
#pragma once

#include "core/io/series/series.h"
#include "core/io/series/stack.h"

/* Puts the paths in (t, z, c) order, and sets the files along each axis. These stay 0 if the names
 * give none. Fails if a file of the grid is missing, or another number varies too. */
bool sl_series_find_axes(const SlSeries *series, SlStackGrid *grid, GError **error);
