#include "core/engine/evaluate.h"

#include "core/engine/block.h"
#include "core/engine/channel-choice.h"
#include "core/engine/downsampling.h"
#include "core/engine/regions.h"

#define PUBLISH_EVERY_US 100000
/* A solver's state takes at most this share of the budget. */
#define STATE_DIVISOR 16

static bool fit_for_plan(void *data, const SlNode *node, void *copy, size_t size, GError **error);

void sl_evaluation_begin(SlEvaluation *evaluation, SlEngine *engine, SlSource *input,
                         SlRecipe *recipe, const SlMonitor *monitor)
{
    *evaluation = (SlEvaluation){
        .engine = engine,
        .monitor = monitor ? *monitor : (SlMonitor){0},
        .failed_step = SL_STEP_INPUT,
        .step = SL_STEP_INPUT,
        .published_at = g_get_monotonic_time(),
        .outer = engine->evaluation,
    };
    engine->evaluation = evaluation;
    SlFitter fitter = {fit_for_plan, evaluation, engine->device->memory_budget,
                       engine->wanted_columns};
    evaluation->plan = sl_plan_new(input, recipe, engine->files, fitter, engine->downsampling);
}

void sl_evaluation_end(SlEvaluation *evaluation)
{
    evaluation->engine->evaluation = evaluation->outer;
    g_clear_error(&evaluation->error);
    sl_plan_free(evaluation->plan);
}

SlStatus sl_evaluation_explain(SlEvaluation *evaluation, const SlNode *node, SlStatus status)
{
    if (status == SL_OK)
        return status;
    bool lacks_host_memory = sl_take_allocation_failure();
    if (status == SL_CANCELLED || evaluation->error)
        return status;
    const SlEngine *engine = evaluation->engine;
    const char *subject = node->op ? node->op->id : node->source->name;
    g_autofree char *budget =
        g_format_size_full(engine->device->memory_budget, G_FORMAT_SIZE_IEC_UNITS);
    if (status == SL_DEVICE_LOST)
        sl_fail(&evaluation->error, SL_ERROR_DEVICE, _("%s: the GPU failed: %s"), subject,
                engine->cuda->failure);
    else if (lacks_host_memory)
        sl_fail(&evaluation->error, SL_ERROR_MEMORY,
                _("%s: not enough memory for its tables and lists"), subject);
    else if (engine->device->is_cuda && engine->device->was_refused)
        sl_fail(&evaluation->error, SL_ERROR_MEMORY,
                _("%s: not enough GPU memory is free; other programs may be using it"), subject);
    else
        sl_fail(&evaluation->error, SL_ERROR_MEMORY,
                engine->device->is_cuda ? _("%s: not enough GPU memory (at most %s may be used)")
                                        : _("%s: not enough memory (at most %s may be used)"),
                subject, budget);
    evaluation->failed_step = evaluation->step;
    return status;
}

/* Measures a node's own time, without that of the nodes it reads. */
typedef struct {
    double start_ms, charged_ms;
} Stopwatch;

static double now_ms(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static Stopwatch start_watch(const SlEvaluation *evaluation)
{
    return (Stopwatch){now_ms(), evaluation->charged_ms};
}

static double charge(SlEvaluation *evaluation, Stopwatch watch)
{
    double own = now_ms() - watch.start_ms - (evaluation->charged_ms - watch.charged_ms);
    evaluation->charged_ms += own;
    return own;
}

static void begin_result(SlEvaluation *evaluation, const SlNode *node, SlBox box, SlDevice *device,
                         SlEntry *entry)
{
    entry->key = node->key;
    entry->lineage = node->lineage;
    entry->resume_key = node->resume_key;
    entry->iterations = node->iterations;
    entry->box = box;
    entry->is_transient = evaluation->is_transient;
    entry->is_downsampled = node->op == &sl_op_downsample;
    if (entry->is_downsampled)
        entry->original = node->input->key;
    sl_cache_make_room(&evaluation->engine->cache, node, box, device);
}

static SlStatus allocate_result(SlEvaluation *evaluation, const SlNode *node, SlBox box,
                                SlDevice *device, SlEntry *entry)
{
    begin_result(evaluation, node, box, device, entry);
    return sl_buffer_allocate(&entry->pixels, device, sl_box_samples(box, node->info.shape),
                              sizeof(float));
}

static SlStatus read_source(SlEvaluation *evaluation, const SlNode *node, SlBox box,
                            SlDevice *device, SlEntry *entry)
{
    SL_TRY(allocate_result(evaluation, node, box, device, entry));
    SL_SCRATCH staging = {0};
    if (device->is_cuda)
        SL_TRY(sl_buffer_allocate(&staging, evaluation->engine->cpu, 1, entry->pixels.bytes));
    float *samples = device->is_cuda ? staging.data : entry->pixels.data;
    if (!sl_source_read(node->source, box, samples, &evaluation->error)) {
        evaluation->failed_step = evaluation->step;
        return SL_FAILED;
    }
    return device->is_cuda ? sl_device_copy(device, entry->pixels.data, samples, staging.bytes)
                           : SL_OK;
}

static SlRun begin_run(SlEvaluation *evaluation, const SlNode *node, SlDevice *device,
                       SlEntry *entry)
{
    return (SlRun){.node = node,
                   .params = node->params,
                   .prepared = node->prepared,
                   .device = device,
                   .findings = entry->findings,
                   .evaluation = evaluation,
                   .entry = entry};
}

static SlStatus obtain_fit(SlEvaluation *evaluation, const SlNode *node, SlDevice *device,
                           SlEntry **result)
{
    *result = sl_cache_find_fit(&evaluation->engine->cache, node->fit_key);
    if (*result)
        return SL_OK;
    g_autoptr(SlEntry) entry = sl_entry_new();
    entry->key = node->fit_key;
    entry->lineage = node->lineage;
    sl_cache_make_room_for_fit(&evaluation->engine->cache, node);
    SlRun run = begin_run(evaluation, node, device, entry);
    run.is_fitting = true;
    evaluation->open_fits++;
    SlStatus status = node->op->fit(&run);
    evaluation->open_fits--;
    entry->fit = run.fit;
    SL_TRY(status);
    sl_cache_add(&evaluation->engine->cache, entry);
    *result = g_steal_pointer(&entry);
    return SL_OK;
}

static bool fit_for_plan(void *data, const SlNode *node, void *copy, size_t size, GError **error)
{
    SlEvaluation *evaluation = data;
    evaluation->plan = node->plan;
    evaluation->step = node->step;
    Stopwatch watch = start_watch(evaluation);
    g_autoptr(SlEntry) entry = NULL;
    SlEngine *engine = evaluation->engine;
    SlStatus status = obtain_fit(evaluation, node, engine->device, &entry);
    bool lacks_room = status == SL_OUT_OF_MEMORY && engine->device->is_cuda &&
                      engine->options.backend == SL_BACKEND_AUTO;
    if (lacks_room || (status == SL_DEVICE_LOST && sl_engine_abandon_gpu(engine))) {
        g_clear_error(&evaluation->error);
        status = obtain_fit(evaluation, node, engine->cpu, &entry);
    }
    if (node->step >= 0)
        evaluation->costs[node->step].ms += charge(evaluation, watch);
    evaluation->step = SL_STEP_INPUT;
    if (status == SL_CANCELLED)
        return sl_fail(error, SL_ERROR_CANCELLED, _("stopped"));
    if (sl_evaluation_explain(evaluation, node, status) != SL_OK) {
        g_propagate_error(error, g_steal_pointer(&evaluation->error));
        return false;
    }
    memcpy(copy, entry->fit, size);
    return true;
}

static SlStatus add_own_record(SlEntry *entry, const SlEntry *fit, double ms)
{
    g_autoptr(SlFindings) all = fit ? sl_findings_combine(fit->findings, entry->findings)
                                    : sl_findings_ref(entry->findings);
    if (!all)
        return SL_OUT_OF_MEMORY;
    all->diagnostics.ms = ms;
    all->diagnostics.ran_on_cuda = entry->pixels.device->is_cuda;
    sl_provenance_set_record(
        entry->provenance,
        (SlRecord){entry->key, entry->box, fit ? fit->findings : NULL, entry->findings, all});
    return SL_OK;
}

static void note_file_warnings(const SlNode *node, SlFindings *findings)
{
    for (const GSList *file = node->files; file; file = file->next) {
        g_autoptr(GPtrArray) warnings = sl_source_list_warnings(file->data);
        for (guint i = 0; i < warnings->len; i++)
            sl_findings_add_note(findings, "%s", (const char *)warnings->pdata[i]);
    }
}

static const SlOp *op_to_run(const SlNode *node)
{
    return node->preview_node ? &sl_op_upsample : node->op;
}

static SlStatus run_operation(SlEvaluation *evaluation, const SlNode *node, SlBox wanted,
                              SlDevice *device, SlEntry *entry)
{
    Stopwatch watch = start_watch(evaluation);
    SlRun run = begin_run(evaluation, node, device, entry);
    const SlOp *op = op_to_run(node);
    run.region = op->region(node, wanted);
    SL_BLOCK input = {0};
    SL_BLOCK passed = {0};
    if (node->passes_image)
        SL_TRY(sl_run_fetch_labels(&run, node->input, run.region.output, &passed));
    if (op->run && run.region.input.z.count > 0 && !node->reads_in_parts)
        SL_TRY((node->reads_labels ? sl_run_fetch_labels : sl_run_fetch)(&run, node->input,
                                                                         run.region.input, &input));
    g_autoptr(SlEntry) fit = NULL;
    if (op->fit)
        SL_TRY(obtain_fit(evaluation, node, device, &fit));
    g_autoptr(SlEntry) earlier =
        node->iterations > 0
            ? sl_cache_find_earlier(&evaluation->engine->cache, node, run.region.output, device)
            : NULL;
    if (earlier)
        run.earlier = (SlEarlierResult){earlier->pixels.data, earlier->findings->results.table,
                                        earlier->iterations, earlier->state.items};

    if (node->passes_image) {
        begin_result(evaluation, node, run.region.output, device, entry);
        sl_entry_share(entry, &passed, node->info.shape);
    } else {
        SL_TRY(allocate_result(evaluation, node, run.region.output, device, entry));
    }
    run.input = input.data;
    run.output = node->passes_image ? NULL : entry->pixels.data;
    run.fit = fit ? fit->fit : NULL;
    run.fitted = fit ? fit->findings : NULL;
    if (op->run)
        SL_TRY(op->run(&run));
    sl_block_release(&input);
    SL_TRY(sl_entry_crop(entry, node->info.shape, run.region.valid));
    SL_TRY(device->methods->finish(device));
    if (node->step < 0)
        return SL_OK; /* its time counts for the step that derived it */

    SlStepCost *cost = &evaluation->costs[node->step];
    double ms = charge(evaluation, watch);
    cost->ms += ms;
    *(device->is_cuda ? &cost->ran_on_cuda : &cost->ran_on_cpu) = true;
    const SlParam *channel = sl_op_channel_param(node->op);
    if (channel && !channel->is_of_raw)
        sl_findings_add_channel(entry->findings, &node->input->info, node->channel);
    note_file_warnings(node, entry->findings);
    return add_own_record(entry, fit, ms);
}

static const char *why_not_on_cuda(const SlEngine *engine, const SlNode *node)
{
    return engine->device->is_cuda && node->op && node->op->why_not_on_cuda
               ? node->op->why_not_on_cuda()
               : NULL;
}

static SlStatus compute_on(SlEvaluation *evaluation, const SlNode *node, SlBox box,
                           SlDevice *device, SlEntry **result)
{
    if (sl_device_is_cancelled(device))
        return SL_CANCELLED;
    g_autoptr(SlEntry) entry = sl_entry_new();
    if (!node->op) {
        Stopwatch watch = start_watch(evaluation);
        SL_TRY(read_source(evaluation, node, box, device, entry));
        charge(evaluation, watch);
    } else {
        const char *lack = why_not_on_cuda(evaluation->engine, node);
        if (lack)
            sl_findings_add_note(entry->findings, _("ran on the CPU: %s"), lack);
        else if (device != evaluation->engine->device)
            sl_findings_add_note(entry->findings, _("ran on the CPU for lack of GPU memory"));
        SL_TRY(run_operation(evaluation, node, box, device, entry));
    }
    sl_cache_add(&evaluation->engine->cache, entry);
    *result = g_steal_pointer(&entry);
    return SL_OK;
}

static SlStatus obtain(SlEvaluation *evaluation, const SlNode *node, SlBox box, SlEntry **entry)
{
    SlEngine *engine = evaluation->engine;
    *entry = sl_cache_find(&engine->cache, node->key, box);
    /* A step that would compute more than the box, such as a whole volume, may have done so. */
    if (!*entry && node->op)
        *entry = sl_cache_find(&engine->cache, node->key, op_to_run(node)->region(node, box).valid);
    if (*entry)
        return SL_OK;

    int outer_step = evaluation->step;
    /* A file that a parameter names counts as part of its step; the input is a step of its own. So
     * is a preview's smaller copy, which is made once for a whole drag. */
    if (node->step >= 0 || node->op == &sl_op_downsample ||
        node == sl_plan_node(evaluation->plan, SL_STEP_INPUT))
        evaluation->step = node->step;
    const char *lack = why_not_on_cuda(engine, node);
    SlStatus status = SL_FAILED;
    if (lack && engine->options.backend == SL_BACKEND_CUDA) {
        sl_fail(&evaluation->error, SL_ERROR_DEVICE, "%s: %s", node->op->id, lack);
        evaluation->failed_step = evaluation->step;
    } else {
        status = compute_on(evaluation, node, box, lack ? engine->cpu : engine->device, entry);
    }
    if (status == SL_OUT_OF_MEMORY && engine->device->is_cuda && !evaluation->error &&
        engine->options.backend == SL_BACKEND_AUTO && !evaluation->keeps_to_device)
        status = compute_on(evaluation, node, box, engine->cpu, entry);
    sl_evaluation_explain(evaluation, node, status);
    evaluation->step = outer_step;
    return status;
}

SlStatus sl_evaluate(SlEvaluation *evaluation, const SlNode *node, SlBox box, SlBlock *block)
{
    g_autoptr(SlEntry) entry = NULL;
    SlStatus status = obtain(evaluation, node, box, &entry);
    if (status == SL_DEVICE_LOST && sl_engine_abandon_gpu(evaluation->engine)) {
        g_clear_error(&evaluation->error);
        status = obtain(evaluation, node, box, &entry);
    }
    SL_TRY(status);
    status = sl_block_cut(block, entry, node->info.shape, box, entry->pixels.device);
    return sl_evaluation_explain(evaluation, node, status);
}

/* Such a file, as a kernel's weights, need not go to the GPU and back. */
static bool is_for_host_alone(const SlRun *run, const SlNode *node, const SlDevice *device)
{
    return device != run->evaluation->engine->device && !node->op && node != run->node->input;
}

static SlStatus obtain_on_host(SlEvaluation *evaluation, const SlNode *node, SlBox box,
                               SlEntry **entry)
{
    *entry = sl_cache_find(&evaluation->engine->cache, node->key, box);
    return *entry ? SL_OK : compute_on(evaluation, node, box, evaluation->engine->cpu, entry);
}

/* What a fit reads is no part of any box's result. */
static SlStatus note_provenance(SlRun *run, const SlEntry *input)
{
    return run->is_fitting ? SL_OK
                           : sl_provenance_add_input(run->entry->provenance, input->provenance);
}

/* Slab sizing and read-ahead rely on the declarations, so every test checks them. */
static bool is_declared(const SlRun *run, const SlNode *node, SlBox box)
{
    const SlNode *reader = run->node;
    for (int i = 0; i < SL_MAX_SECONDARY_INPUTS; i++)
        if (node == reader->inputs[i] &&
            (run->is_fitting || sl_box_contains(sl_secondary_box(reader, i, run->region), box)))
            return true;
    return node == reader->input || node == reader->preview_node;
}

static SlStatus fetch(SlRun *run, const SlNode *node, SlBox box, SlDevice *device, SlBlock *block)
{
    g_warn_if_fail(is_declared(run, node, box));
    SlCache *cache = &run->evaluation->engine->cache;
    g_autoptr(SlEntry) entry = run->is_fitting ? sl_cache_find_pixels(cache, node->key, box) : NULL;
    if (!entry)
        SL_TRY(is_for_host_alone(run, node, device)
                   ? obtain_on_host(run->evaluation, node, box, &entry)
                   : obtain(run->evaluation, node, box, &entry));
    SL_TRY(note_provenance(run, entry));
    return sl_block_cut(block, entry, node->info.shape, box, device);
}

static SlStatus fetch_floats(SlRun *run, const SlNode *node, SlBox box, SlDevice *device,
                             SlBlock *block)
{
    SL_TRY(fetch(run, node, box, device, block));
    if (!sl_kind_holds_labels(node->info.kind))
        return SL_OK;
    return sl_block_convert_labels(block, sl_box_samples(box, node->info.shape));
}

SlStatus sl_run_fetch(SlRun *run, const SlNode *node, SlBox box, SlBlock *block)
{
    return fetch_floats(run, node, box, run->device, block);
}

SlStatus sl_run_fetch_labels(SlRun *run, const SlNode *node, SlBox box, SlBlock *block)
{
    return fetch(run, node, box, run->device, block);
}

SlStatus sl_run_fetch_to_host(SlRun *run, const SlNode *node, SlBox box, SlBlock *block)
{
    return fetch_floats(run, node, box, sl_run_host(run), block);
}

SlStatus sl_run_fetch_table(SlRun *run, const SlNode *node, SlBox box, SlTable **table)
{
    g_warn_if_fail(is_declared(run, node, box));
    g_autoptr(SlEntry) entry = NULL;
    SL_TRY(obtain(run->evaluation, node, box, &entry));
    SL_TRY(note_provenance(run, entry));
    const SlFindings *findings = sl_entry_findings(entry);
    *table = findings->results.table ? sl_table_ref(findings->results.table) : NULL;
    return SL_OK;
}

SlStatus sl_run_fetch_fitted_table(SlRun *run, const SlNode *node, SlTable **table)
{
    g_autoptr(SlEntry) fit = NULL;
    if (node->op && node->op->fit)
        SL_TRY(obtain_fit(run->evaluation, node, run->device, &fit));
    SlTable *found = fit ? fit->findings->results.table : NULL;
    *table = found ? sl_table_ref(found) : NULL;
    return SL_OK;
}

const SlFindings *sl_block_findings(const SlBlock *block)
{
    return sl_entry_findings(block->entry);
}

SlDevice *sl_run_host(const SlRun *run)
{
    return run->evaluation->engine->cpu;
}

SlStatus sl_run_fail(SlRun *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    sl_fail(&run->evaluation->error, SL_ERROR_DATA, "%s: %s", run->node->op->id, cause);
    run->evaluation->failed_step = run->evaluation->step;
    return SL_FAILED;
}

void sl_run_forget_failure(SlRun *run)
{
    g_clear_error(&run->evaluation->error);
    sl_take_allocation_failure();
}

SlStatus sl_run_progress(SlRun *run, double fraction)
{
    const SlMonitor *monitor = &run->evaluation->monitor;
    if (monitor->progress)
        monitor->progress(monitor->data, run->evaluation->step, fraction);
    return sl_device_is_cancelled(run->device) ? SL_CANCELLED : SL_OK;
}

bool sl_run_may_publish(const SlRun *run)
{
    return run->evaluation->publish && run->evaluation->open_fits == 0;
}

bool sl_run_should_publish(const SlRun *run)
{
    return sl_run_may_publish(run) &&
           g_get_monotonic_time() - run->evaluation->published_at >= PUBLISH_EVERY_US;
}

SlStatus sl_run_publish(SlRun *run)
{
    SL_TRY(run->device->methods->finish(run->device));
    Stopwatch watch = start_watch(run->evaluation);
    SlStatus status = run->evaluation->publish(run->evaluation, run);
    charge(run->evaluation, watch);
    run->evaluation->published_at = g_get_monotonic_time();
    return status;
}

bool sl_run_may_keep_state(const SlRun *run, size_t bytes)
{
    return !run->entry->is_transient && bytes <= run->device->memory_budget / STATE_DIVISOR;
}

SlStatus sl_run_keep_state(SlRun *run, SlBuffer *buffers, int count)
{
    SL_TRY(SL_LIST_APPEND(&run->entry->state, buffers, count));
    memset(buffers, 0, (size_t)count * sizeof *buffers);
    return SL_OK;
}
