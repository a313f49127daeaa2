/* Looks at a sample of a source's pixels while it is opened. */
#pragma once

#include "core/data/source.h"

#define SL_PROBED_SAMPLES ((int64_t)1 << 24)

/* Takes some rows of one slice, as (c, y, x). Returns false once it has seen enough. */
typedef bool (*SlProbe)(void *data, SlSource *source, SlBox box, const float *values);

/* Visits bands of rows that are spread over all slices: about `samples` in all, or all that there
 * are. Returns false if one cannot be read, which the work itself will report. */
bool sl_source_probe(SlSource *source, int64_t samples, SlProbe probe, void *data);

/* What rounding has taken from the box's values, or NULL. */
float *sl_probe_residuals(SlSource *source, SlBox box);
