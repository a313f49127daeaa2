/* One worker per GPU, each with an engine on a thread of its own. */
#pragma once

#include "core/engine/engine.h"

#define SL_CREW_MAX_WORKERS 64

typedef struct SlCrew SlCrew;

/* A worker for each of the GPU numbers; the calling thread is the first. Workers on one device, as
 * all are on the CPU, share its memory. Fails unless all get the same back end. */
SlCrew *sl_crew_new(const SlEngineOptions *options, const int *devices, int count, GError **error);
void sl_crew_free(SlCrew *crew);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlCrew, sl_crew_free)

/* The calling thread's. */
SlEngine *sl_crew_engine(const SlCrew *crew);
int sl_crew_size(const SlCrew *crew);

typedef void (*SlCrewTask)(SlEngine *engine, int worker, void *data);

/* Runs the task on every worker, and waits for all. */
void sl_crew_run(SlCrew *crew, SlCrewTask task, void *data);
