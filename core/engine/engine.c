#include "core/engine/evaluate.h"
#include "kernels/runtime/plan-cache.h"

static bool is_cancelled(void *owner)
{
    const SlEvaluation *evaluation = ((const SlEngine *)owner)->evaluation;
    return evaluation && evaluation->monitor.is_cancelled &&
           evaluation->monitor.is_cancelled(evaluation->monitor.data, evaluation->step);
}

static bool reclaim(void *owner, SlDevice *device)
{
    SlEngine *engine = owner;
    return sl_cache_evict(&engine->cache, device,
                          engine->evaluation ? engine->evaluation->plan : NULL);
}

static void adopt(SlEngine *engine, SlDevice *device)
{
    device->is_cancelled = is_cancelled;
    device->reclaim = reclaim;
    device->owner = engine;
}

/* Returns NULL and says why. */
static SlDevice *open_gpu(int index, char *reason, size_t reason_size)
{
    static const char *const causes[] = {
        [SL_CUDA_NOT_BUILT] = N_("this program was built without CUDA"),
        [SL_CUDA_NO_DRIVER] = N_("no NVIDIA driver was found"),
        [SL_CUDA_OLD_DRIVER] = N_("the NVIDIA driver is too old for CUDA 13"),
        [SL_CUDA_NO_DEVICE] = N_("no such CUDA device was found"),
        [SL_CUDA_NO_CUFFT] = N_("CUDA's cuFFT library is missing"),
        [SL_CUDA_FAILED] = N_("CUDA could not be started"),
    };
    SlDevice *device = NULL;
    char detail[160] = "";
    SlCudaProbe probe = sl_cuda_open(index, &device, detail, sizeof detail);
    if (probe == SL_CUDA_READY)
        return device;
    g_snprintf(reason, reason_size, *detail ? "%s (%s)" : "%s", _(causes[probe]), detail);
    return NULL;
}

SlEngine *sl_engine_new(const SlEngineOptions *options, GError **error)
{
    g_autoptr(SlEngine) engine = g_new0(SlEngine, 1);
    engine->options = *options;
    engine->files = sl_open_files_new();
    sl_cache_init(&engine->cache);
    engine->cpu = sl_cpu_open(options->threads);
    if (!engine->cpu) {
        sl_fail(error, SL_ERROR_MEMORY, _("not enough memory to start"));
        return NULL;
    }
    adopt(engine, engine->cpu);
    if (options->backend != SL_BACKEND_CPU)
        engine->cuda = open_gpu(options->device, engine->reason, sizeof engine->reason);
    if (engine->cuda) {
        adopt(engine, engine->cuda);
    } else if (options->backend == SL_BACKEND_CUDA) {
        sl_fail(error, SL_ERROR_DEVICE, _("CUDA is not available: %s"), engine->reason);
        return NULL;
    }
    engine->device = engine->cuda ? engine->cuda : engine->cpu;
    if (options->memory > 0)
        engine->device->memory_budget = options->memory;
    return g_steal_pointer(&engine);
}

void sl_engine_free(SlEngine *engine)
{
    sl_cache_finish(&engine->cache);
    sl_open_files_free(engine->files);
    g_clear_pointer(&engine->cuda, sl_device_close);
    g_clear_pointer(&engine->cpu, sl_device_close);
    g_free(engine);
}

bool sl_engine_abandon_gpu(SlEngine *engine)
{
    if (engine->options.backend != SL_BACKEND_AUTO || engine->device != engine->cuda)
        return false;
    g_snprintf(engine->reason, sizeof engine->reason, _("the GPU failed (%s)"),
               engine->cuda->failure);
    engine->device = engine->cpu;
    sl_cache_clear(&engine->cache);
    return true;
}

static void give_back_idle_memory(SlDevice *device)
{
    while (sl_plan_drop_oldest(device))
        continue;
    device->methods->trim(device);
}

void sl_engine_forget(SlEngine *engine)
{
    sl_cache_clear(&engine->cache);
    give_back_idle_memory(engine->device);
    /* Beside a GPU, the CPU holds what was read and what came back. */
    if (engine->cpu != engine->device)
        give_back_idle_memory(engine->cpu);
}

static SlDeviceStatus describe(const SlDevice *device, int index)
{
    SlDeviceStatus status = {
        .is_cuda = device->is_cuda,
        .index = index,
        .threads = device->threads,
        .memory_total = device->memory_total,
        .memory_used = device->memory_used,
    };
    g_strlcpy(status.name, device->name, sizeof status.name);
    return status;
}

SlDeviceStatus sl_engine_status(const SlEngine *engine)
{
    SlDeviceStatus status = describe(engine->device, engine->options.device);
    g_strlcpy(status.reason, engine->reason, sizeof status.reason);
    return status;
}

GArray *sl_list_devices(void)
{
    GArray *devices = g_array_new(FALSE, FALSE, sizeof(SlDeviceStatus));
    char reason[sizeof((SlDeviceStatus){0}.reason)] = "";
    for (SlDevice *device = sl_cpu_open(0); device;
         device = open_gpu((int)devices->len - 1, reason, sizeof reason)) {
        SlDeviceStatus status = describe(device, MAX((int)devices->len - 1, 0));
        g_array_append_val(devices, status);
        sl_device_close(device);
    }
    if (devices->len == 1)
        g_strlcpy(g_array_index(devices, SlDeviceStatus, 0).reason, reason, sizeof reason);
    return devices;
}

bool sl_backend_parse(const char *text, SlBackend *backend, GError **error)
{
    static const char *const names[] = {
        [SL_BACKEND_AUTO] = "auto", [SL_BACKEND_CPU] = "cpu", [SL_BACKEND_CUDA] = "cuda"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(text, names[i]) == 0) {
            *backend = (SlBackend)i;
            return true;
        }
    }
    return sl_fail(error, SL_ERROR_USAGE, _("'%s' is not one of %s"), text, "auto, cpu, cuda");
}

const char *sl_engine_want_columns(SlEngine *engine, const char *names)
{
    const char *before = engine->wanted_columns;
    engine->wanted_columns = names;
    return before;
}
