/* A back end: its memory, with a budget, and the kernels that it runs. One thread uses a device. */
#pragma once

#include "kernels/runtime/common.h"
#include "kernels/runtime/status.h"

SL_BEGIN_C

typedef struct SlDevice SlDevice;
typedef struct SlDevicePlan SlDevicePlan;

/* The column of the kernel tables that a device runs. */
typedef enum {
    SL_KERNELS_CPU,
    SL_KERNELS_CUDA,
} SlKernelSet;

/* `rows` runs of `bytes` each; the strides are in bytes. */
typedef struct {
    void *to;
    const void *from;
    size_t bytes, rows, to_stride, from_stride;
} SlCopy;

typedef struct {
    void *(*allocate)(SlDevice *device, size_t bytes);
    void (*release)(SlDevice *device, void *data, size_t bytes);
    /* Gives back pooled memory. */
    void (*trim)(SlDevice *device);
    /* Either side may be host memory, which is free for reuse, or filled, on return. */
    SlStatus (*copy)(SlDevice *device, const SlCopy *copy);
    /* Waits for the kernels launched so far, and reports their failure. */
    SlStatus (*finish)(SlDevice *device);
    void (*close)(SlDevice *device);
    /* Optional: a device with no kernels, for another thread. It allocates pinned host memory, and
     * its copies between that and this device's are done only after its finish(). May fail. */
    SlDevice *(*open_copy_stream)(SlDevice *device);
} SlDeviceClass;

struct SlDevice {
    const SlDeviceClass *methods;
    SlKernelSet kernels;
    bool is_cuda;
    int threads;
    char name[128];
    char failure[128]; /* the driver's words after SL_DEVICE_LOST */
    size_t memory_total, memory_budget, memory_used;
    bool was_refused;    /* after SL_OUT_OF_MEMORY: by the system, though the budget had room */
    double peak_flops;   /* float32 operations a second; 0 if not known */
    SlDevicePlan *plans; /* the most recently used first; their tables count as used memory */

    /* Set by the owner; each may be NULL. */
    bool (*is_cancelled)(void *owner);              /* from any thread */
    bool (*reclaim)(void *owner, SlDevice *device); /* frees something, or returns false */
    void *owner;
};

/* `threads` may be 0 for one per core. */
SlDevice *sl_cpu_open(int threads);

typedef enum {
    SL_CUDA_READY,
    SL_CUDA_NOT_BUILT,
    SL_CUDA_NO_DRIVER,
    SL_CUDA_OLD_DRIVER,
    SL_CUDA_NO_DEVICE,
    SL_CUDA_NO_CUFFT,
    SL_CUDA_FAILED,
} SlCudaProbe;

/* `detail` gets the driver's or the loader's words, if there are any. */
SlCudaProbe sl_cuda_open(int index, SlDevice **device, char *detail, size_t detail_size);

/* Whether NVRTC can be loaded, which sl_cuda_expression() needs. */
bool sl_cuda_has_compiler(void);

void sl_device_close(SlDevice *device);
bool sl_device_is_cancelled(const SlDevice *device);
SlStatus sl_device_copy(SlDevice *device, void *to, const void *from, size_t bytes);

/* For a process whose other threads need the cores too, as a window's do. The kernels' threads then
 * sleep while they wait for each other. Call it from a thread that lasts and runs no kernels. */
void sl_cpu_share_cores(void);

/* For moving data on the host. It never varies, since OpenMP ends the threads that a smaller team
 * leaves out, and must start them again. */
static inline int sl_copying_threads(const SlDevice *device)
{
    return sl_min(device->threads, 8);
}

typedef struct {
    SlDevice *device;
    void *data;
    size_t bytes;
} SlBuffer;

/* Uninitialised, and aligned for any vector type. Asks the owner to make room if need be. */
SlStatus sl_buffer_allocate(SlBuffer *buffer, SlDevice *device, int64_t count, size_t item_size);
SlStatus sl_buffer_upload(SlBuffer *buffer, SlDevice *device, const void *items, int64_t count,
                          size_t item_size);
void sl_buffer_release(SlBuffer *buffer);

/* A buffer that is released when it goes out of scope: `SL_SCRATCH rows = {0};`. */
#define SL_SCRATCH __attribute__((cleanup(sl_buffer_release))) SlBuffer

SL_END_C
