/* Compares what a case computed with what a fresh engine on the CPU computes. */
#pragma once

#include "ui/cli/bench/trial.h"

/* `samples` are on the host. `findings` may be NULL. */
bool sl_trial_check_samples(const SlBenchTrial *trial, SlBox box, const void *samples,
                            const SlFindings *findings, GError **error);

bool sl_trial_check_frame(const SlBenchTrial *trial, const SlRequest *request, const SlFrame *frame,
                          GError **error);

/* For a volume that would take the CPU too long. */
bool sl_trial_check_some_slices(const SlBenchTrial *trial, SlShape shape, const float *samples,
                                GError **error);
