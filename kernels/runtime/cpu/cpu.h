/* Shared by the CPU's kernels. Work is cut into pieces that do not depend on the number of threads,
 * and sums are added in a fixed order, so that the thread count never changes a result. */
#pragma once

#include "kernels/runtime/device.h"

#include <omp.h>
#include <string.h>

/* Compiles a function for AVX2 with FMA too, chosen when the program starts. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define SL_VECTORIZED __attribute__((target_clones("default", "arch=x86-64-v3")))
#else
#define SL_VECTORIZED
#endif

#define SL_PRAGMA(text) _Pragma(#text)

/* Runs the following loop on the device's threads, `chunk` turns at a time. */
#define SL_PARALLEL_FOR(device, chunk)                                                             \
    SL_PRAGMA(omp parallel for schedule(dynamic, chunk) num_threads((device)->threads))

/* Elements of a flat array that one thread takes at a time. */
#define SL_CPU_CHUNK 16384

static inline int sl_cpu_chunk_length(int64_t start, int64_t count)
{
    return (int)(count - start < SL_CPU_CHUNK ? count - start : SL_CPU_CHUNK);
}

/* Room for `count` items for each thread, on cache lines of its own. */
SlStatus sl_cpu_allocate_per_thread(SlBuffer *buffer, SlDevice *device, int64_t count,
                                    size_t item_size);

static inline void *sl_cpu_own_part(const SlBuffer *buffer)
{
    size_t part = buffer->bytes / (size_t)buffer->device->threads;
    return (char *)buffer->data + part * (size_t)omp_get_thread_num();
}

/* What a kernel returns after loops that skip their work once cancelled. */
static inline SlStatus sl_cpu_outcome(const SlDevice *device)
{
    return sl_device_is_cancelled(device) ? SL_CANCELLED : SL_OK;
}
