/* What the steps that score a result share: the truth, and the curve of a ROC. */
#pragma once

#include "core/engine/run.h"
#include "kernels/measure/scores.h"

/* For prepare(): opens the secondary input "truth". */
bool sl_node_prepare_truth(SlNode *node, const char *truth, GError **error);

/* It must change `data` only when it succeeds. */
typedef SlStatus (*SlTrialVisitor)(SlRun *run, SlTrial trial, void *data);

/* For fit(): visits the whole input beside the truth. */
SlStatus sl_visit_trials(SlRun *run, SlTrialVisitor visit, void *data);

/* The name of the true-positive rate at the false-positive rate 10^-(index + 1). */
const char *sl_roc_rate_name(int index);
