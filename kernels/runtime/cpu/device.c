#include "kernels/runtime/cpu/cpu.h"
#include "kernels/runtime/cpu/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CACHE_LINE 64
#define HUGE_PAGE ((size_t)2 << 20)

/* Fresh pages cost more than a filter does, so a few freed images, or one large one, are kept. */
#define POOL_SLOTS 8
#define POOL_BYTES ((size_t)192 << 20)

typedef struct {
    SlDevice device;
    SlBuffer pool[POOL_SLOTS]; /* oldest first */
    int pooled;
    size_t pooled_bytes;
} CpuDevice;

static size_t round_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

static void *take_from_pool(CpuDevice *cpu, int slot)
{
    SlBuffer taken = cpu->pool[slot];
    cpu->pooled--;
    cpu->pooled_bytes -= taken.bytes;
    memmove(&cpu->pool[slot], &cpu->pool[slot + 1], (size_t)(cpu->pooled - slot) * sizeof taken);
    return taken.data;
}

static void *allocate(SlDevice *device, size_t bytes)
{
    if (bytes < HUGE_PAGE)
        return aligned_alloc(CACHE_LINE, round_up(bytes, CACHE_LINE));

    CpuDevice *cpu = (CpuDevice *)device;
    bytes = round_up(bytes, HUGE_PAGE);
    for (int slot = cpu->pooled - 1; slot >= 0; slot--)
        if (cpu->pool[slot].bytes == bytes)
            return take_from_pool(cpu, slot);
    void *data = aligned_alloc(HUGE_PAGE, bytes);
    if (data)
        madvise(data, bytes, MADV_HUGEPAGE);
    return data;
}

static void release(SlDevice *device, void *data, size_t bytes)
{
    CpuDevice *cpu = (CpuDevice *)device;
    size_t rounded = round_up(bytes, HUGE_PAGE),
           limit = rounded > POOL_BYTES ? rounded : POOL_BYTES;
    limit = device->memory_budget / 8 < limit ? device->memory_budget / 8 : limit;
    if (bytes < HUGE_PAGE || rounded > limit) {
        free(data);
        return;
    }
    while (cpu->pooled == POOL_SLOTS || cpu->pooled_bytes + rounded > limit)
        free(take_from_pool(cpu, 0));
    cpu->pool[cpu->pooled++] = (SlBuffer){device, data, rounded};
    cpu->pooled_bytes += rounded;
}

static void trim(SlDevice *device)
{
    CpuDevice *cpu = (CpuDevice *)device;
    for (int slot = 0; slot < cpu->pooled; slot++)
        free(cpu->pool[slot].data);
    cpu->pooled = 0;
    cpu->pooled_bytes = 0;
}

static SlStatus copy_rows(SlDevice *device, const SlCopy *copy)
{
    (void)device;
    for (size_t row = 0; row < copy->rows; row++)
        memcpy((char *)copy->to + row * copy->to_stride,
               (const char *)copy->from + row * copy->from_stride, copy->bytes);
    return SL_OK;
}

static SlStatus finish(SlDevice *device)
{
    (void)device;
    return SL_OK;
}

static void close_device(SlDevice *device)
{
    trim(device);
    free(device);
}

static void read_processor_name(char *name, size_t size)
{
    (void)snprintf(name, size, "CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, ": ");
        if (value && strncmp(line, "model name", strlen("model name")) == 0) {
            (void)snprintf(name, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
            break;
        }
    }
    (void)fclose(file);
}

SlDevice *sl_cpu_open(int threads)
{
    static const SlDeviceClass methods = {allocate, release,      trim, copy_rows,
                                          finish,   close_device, NULL};

    CpuDevice *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return NULL;
    SlDevice *device = &cpu->device;
    device->methods = &methods;
    device->kernels = SL_KERNELS_CPU;
    device->threads = threads > 0 ? threads : omp_get_max_threads();
    device->memory_total = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    device->memory_budget = sl_cpu_free_memory(device->memory_total) / 4 * 3;
    read_processor_name(device->name, sizeof device->name);
    return device;
}

SlStatus sl_cpu_allocate_per_thread(SlBuffer *buffer, SlDevice *device, int64_t count,
                                    size_t item_size)
{
    return sl_buffer_allocate(buffer, device, device->threads,
                              round_up((size_t)count * item_size + 1, CACHE_LINE));
}

/* libgomp reads OMP_WAIT_POLICY before main. Its manual (GOMP_SPINCOUNT) says that it also stops
 * spinning once it has more threads than there are cores, so this leaves it an idle one. */
void sl_cpu_share_cores(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
    }
}
