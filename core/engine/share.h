/* Lets one step use all the GPUs that were named. The engine implements it. */
#pragma once

#include "core/engine/run.h"

/* 1 unless several were named, and the others have no slabs or files of their own at work. */
int sl_run_count_workers(const SlRun *run);

/* Worker 0 has the run's own device. */
typedef SlStatus (*SlShareTask)(SlDevice *device, int worker, void *data);

/* Runs the task on each of several workers at once. */
SlStatus sl_run_share(SlRun *run, SlShareTask task, void *data);
