/* Labels a volume that does not fit in memory. A section is a connected part of one slice. One pass
 * joins the sections into objects; after it, any slice is labelled from its own pixels. */
#pragma once

#include "core/ops/common/selection.h"
#include "kernels/segment/labels.h"

/* `rule` is the job that would label the whole volume, without its voxels and results. */

/* For fit(). Sets run->fit, and the value `count`. */
SlStatus sl_sections_fit(SlRun *run, const SlLabelObjects *rule);

/* For run(): labels whole planes. */
SlStatus sl_sections_label(SlRun *run, const SlLabelObjects *rule, const SlSelection *planes);
