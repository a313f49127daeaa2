/* Whether two runs of a step found the same, within the tolerance that its operation declares. */
#pragma once

#include "tests/core/fixtures.h"

/* Compares shapes, samples, tables, named values, hints, overlays and the number of warnings. Says
 * what differs in the test's log. */
bool whole_results_agree(const Result *actual, const Result *expected, const SlOp *op);
