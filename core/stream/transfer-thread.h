/* A thread that does one piece of work at a time for the engine's, beside the kernels. */
#pragma once

#include "core/data/base.h"
#include "kernels/runtime/device.h"

typedef struct SlErrand SlErrand;

/* `lane` copies to and from the GPU on that thread; it is NULL when `device` is the CPU. */
typedef void (*SlErrandFunc)(SlDevice *lane, void *data);

/* NULL if there is no room for a thread or a lane. */
SlErrand *sl_errand_new(SlDevice *device);
void sl_errand_free(SlErrand *errand);

/* Between a wait and the next start, the caller may use `data`. */
void sl_errand_start(SlErrand *errand, SlErrandFunc work, void *data);
void sl_errand_wait(SlErrand *errand);

/* At least `bytes` of pinned host memory, which last until the next call. For the work itself. */
void *sl_errand_memory(SlErrand *errand, size_t bytes);
