/* What a step learns from a scan's data in prepare(). Each question reads a few detector rows, and
 * its answer is cached under the data alone: no parameter of the step asks it again. */
#pragma once

#include "core/ops/tomography/geometry.h"

/* Whether there is clear evidence that the node's input is counts with bright air. */
bool sl_survey_counts(SlNode *node, bool *is_counts, GError **error);

/* Sets the geometry's angles, as sl_angles_resolve() does. Where neither the text nor the scan
 * gives any, it takes a full turn if the data show one. Else a parallel beam gets a half turn, and
 * a diverging one is refused. */
bool sl_survey_angles(SlNode *node, const char *text, SlScanGeometry *geometry, GError **error);

/* Whether there is clear evidence that the sample turned against the geometry's angles. A parallel
 * beam gives none, since there the slice would only be mirrored. */
bool sl_survey_direction(SlNode *node, const SlScanGeometry *geometry, bool *is_reversed,
                         GError **error);

/* Finds those of the geometry's centre and roll that are NaN. */
bool sl_survey_axis(SlNode *node, SlScanGeometry *geometry, bool *is_doubtful, GError **error);
