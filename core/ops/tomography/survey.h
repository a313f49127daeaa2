/* What a step learns from a scan's data in prepare(). Each question reads a few detector rows, and
 * its answer is cached under the data alone: no parameter of the step asks it again. */
#pragma once

#include "core/ops/tomography/angles.h"

/* Whether there is clear evidence that the node's input is counts with bright air. */
bool sl_survey_counts(SlNode *node, bool *is_counts, GError **error);

/* As sl_angles_resolve(). Where neither the text nor the scan gives angles, it takes a full turn if
 * the data show one, and else a half turn. */
bool sl_survey_angles(SlNode *node, const char *text, SlAngles *angles, GError **error);

/* See SlScanGeometry. */
typedef struct {
    double center, roll;
    bool is_doubtful;
} SlAxis;

/* Finds those of the centre and the roll that are NaN. */
bool sl_survey_axis(SlNode *node, const SlAngles *angles, SlAxis *axis, GError **error);
