#include "core/stream/slabs.h"

#include "core/engine/regions.h"
#include "core/stream/read-ahead.h"

/* Larger slabs are no faster, unless a halo is read again for each. */
#define USUAL_BYTES ((double)(256 << 20))
/* A step's scratch, the slab before and those in transit each take about as much again as its input
 * and output. */
#define BUDGET_SHARE 4
#define LONG_FIT_US (2 * G_TIME_SPAN_SECOND)

/* The most bytes that one step holds in its inputs and output. */
typedef struct {
    double chain;          /* among the steps that lead to the result */
    double secondary;      /* among those that lead to their secondary inputs */
    double certain;        /* as `chain`, without secondary inputs, which may be read in parts */
    const SlNode *largest; /* which holds those */
    double efficient;      /* what a step's result should at least take; see min_slab_slices */
} Peaks;

static double bytes_of(const SlNode *node, SlBox box)
{
    return (double)sl_box_samples(box, node->info.shape) * sizeof(float);
}

static void add_read(Peaks *peaks, SlNodeBox read)
{
    const SlNode *node = read.node;
    SlRegion region = node->op->region(node, read.box);
    double own = (node->reads_in_parts ? 0 : bytes_of(node->input, region.input)) +
                 (node->passes_image ? 0 : bytes_of(node, region.output));
    double all = own;
    for (int i = 0; i < SL_MAX_SECONDARY_INPUTS; i++)
        if (node->inputs[i] && !node->reads_in_parts)
            all += bytes_of(node->inputs[i], sl_secondary_box(node, i, region));
    /* Twice, for a step that follows holds its input too. */
    peaks->efficient =
        fmax(peaks->efficient, 2 * (double)node->min_slab_slices *
                                   bytes_of(node, sl_box_slice(node->info.shape, 0, 0)));
    if (read.is_secondary) {
        peaks->secondary = fmax(peaks->secondary, all);
        return;
    }
    peaks->chain = fmax(peaks->chain, all);
    peaks->largest = own > peaks->certain ? node : peaks->largest;
    peaks->certain = fmax(peaks->certain, own);
}

static Peaks peaks_of_slab(const SlNode *node, SlSpan slices, int64_t count)
{
    SlBox middle = {0, {slices.start + (slices.count - count) / 2, count}, {0, node->info.shape.y}};
    Peaks peaks = {bytes_of(node, middle), 0, bytes_of(node, middle), node, 0};
    g_autoptr(GArray) reads = sl_trace_regions(node, middle);
    for (guint i = 0; i < reads->len; i++)
        if (g_array_index(reads, SlNodeBox, i).node->op &&
            !g_array_index(reads, SlNodeBox, i).is_in_parts)
            add_read(&peaks, g_array_index(reads, SlNodeBox, i));
    return peaks;
}

SlSlabSize sl_slab_size(const SlNode *node, SlSpan slices, const SlDevice *device)
{
    Peaks single = peaks_of_slab(node, slices, 1), chosen = single;
    double limit = fmin(fmax(fmax(USUAL_BYTES, single.efficient), 4 * single.chain),
                        (double)device->memory_budget / BUDGET_SHARE);
    int64_t count = 1;
    while (count < slices.count) {
        Peaks doubled = peaks_of_slab(node, slices, MIN(2 * count, slices.count));
        if (doubled.chain > fmax(limit, single.chain) ||
            doubled.secondary > fmax(limit, single.secondary))
            break;
        count *= 2;
        chosen = doubled;
    }
    bool is_one_piece = count >= slices.count && node->info.shape.t == 1;
    double bytes = fmax(chosen.chain, chosen.secondary);
    return (SlSlabSize){MIN(count, slices.count),
                        bytes * (is_one_piece ? BUDGET_SHARE / 2 : BUDGET_SHARE), single.certain,
                        single.largest};
}

typedef struct {
    const SlMonitor *monitor;
    double done, slab; /* shares of the walk */
    double reported;
    const SlEvaluation *evaluation;
    int64_t start_us;
    int fitting_step; /* the latest in the recipe that has reported from a fit */
} Progress;

static bool is_cancelled(void *data, int step)
{
    const SlMonitor *monitor = ((const Progress *)data)->monitor;
    return monitor && monitor->is_cancelled && monitor->is_cancelled(monitor->data, step);
}

static void report_progress(void *data, int step, double fraction)
{
    Progress *progress = data;
    progress->reported = fmax(progress->reported, progress->done + fraction * progress->slab);
    /* A long fit is a pass over the data of its own, and says nothing of the time per slab. */
    bool is_own_pass = progress->evaluation->open_fits > 0 &&
                       g_get_monotonic_time() - progress->start_us > LONG_FIT_US;
    if (is_own_pass && step < progress->fitting_step)
        return;
    progress->fitting_step = is_own_pass ? step : progress->fitting_step;
    if (progress->monitor && progress->monitor->progress)
        progress->monitor->progress(progress->monitor->data, step,
                                    is_own_pass ? fraction : progress->reported);
}

typedef struct {
    const SlNode *node; /* NULL if there is none */
    SlWriteBehind *writer;
    bool is_awaited;
    SlBox taken; /* last */
} Side;

typedef struct {
    SlEvaluation *evaluation;
    const SlNode *node;
    SlSpan slices;
    SlTurns turns;
    int64_t slab_slices, total; /* slices in a slab, and at all time points */
    SlAccumulator *accumulator;
    SlReadAhead *reader;   /* NULL once memory has run short */
    SlWriteBehind *writer; /* NULL with no sink */
    Side sides[SL_MAX_SIDE_OUTPUTS];
} Walk;

/* The slab that follows when so many slices are done. */
static SlBox slab_after(const Walk *walk, int64_t done)
{
    int64_t first = done % walk->slices.count;
    int64_t left = MIN(walk->slices.count - first, walk->turns.slices - first % walk->turns.slices);
    SlSpan z = {walk->slices.start + first, MIN(walk->slab_slices, left)};
    return (SlBox){done / walk->slices.count, z, {0, walk->node->info.shape.y}};
}

static int64_t skip_turns(const Walk *walk, int64_t done, int count)
{
    for (int i = 0; i < count; i++)
        done += MIN(walk->turns.slices, walk->slices.count - done % walk->slices.count);
    return MIN(done, walk->total);
}

/* The slices that are done after this slab, with those that are left to other workers. */
static int64_t advance(const Walk *walk, int64_t done, SlBox slab)
{
    done += slab.z.count;
    bool ends_turn = done % walk->slices.count % walk->turns.slices == 0;
    return skip_turns(walk, done, ends_turn ? walk->turns.workers - 1 : 0);
}

static void read_ahead(Walk *walk, SlBox box, int64_t done)
{
    sl_read_ahead_collect(walk->reader, box);
    for (int i = 0; i < SL_MAX_READ_AHEAD && (done = advance(walk, done, box)) < walk->total; i++) {
        SlBox next = slab_after(walk, done);
        sl_read_ahead_start(walk->reader, next, box);
        box = next;
    }
}

static SlStatus take_side(Walk *walk, Side *side, SlBox slab, bool is_last)
{
    SlShape shape = side->node->info.shape;
    SlBox box = {shape.t > 1 ? slab.t : 0, shape.z > 1 ? slab.z : (SlSpan){0, 1}, {0, shape.y}};
    if (sl_box_equal(box, side->taken))
        return SL_OK;
    SL_BLOCK block = {0};
    SL_TRY(sl_evaluate(walk->evaluation, side->node, box, &block));
    SL_TRY(sl_write_behind_start(side->writer, &block, box, is_last || side->is_awaited));
    side->taken = box;
    return SL_OK;
}

static SlStatus take_slab(Walk *walk, SlBox box, int64_t done)
{
    if (walk->reader)
        read_ahead(walk, box, done);
    SL_BLOCK result = {0};
    SL_TRY(sl_evaluate(walk->evaluation, walk->node, box, &result));
    bool is_last = advance(walk, done, box) == walk->total;
    for (int i = 0; i < SL_MAX_SIDE_OUTPUTS && walk->sides[i].node; i++)
        SL_TRY(take_side(walk, &walk->sides[i], box, is_last));
    SL_TRY(sl_accumulator_add(walk->accumulator, result.entry->provenance));
    if (walk->writer)
        SL_TRY(sl_write_behind_start(walk->writer, &result, box, is_last));
    return SL_OK;
}

static SlStatus finish_writing(Walk *walk)
{
    for (int i = 0; i < SL_MAX_SIDE_OUTPUTS && walk->sides[i].node; i++)
        SL_TRY(sl_write_behind_finish(walk->sides[i].writer));
    return walk->writer ? sl_write_behind_finish(walk->writer) : SL_OK;
}

static SlStatus take_slabs(Walk *walk, Progress *progress)
{
    SlEvaluation *evaluation = walk->evaluation;
    SlCache *cache = &evaluation->engine->cache;
    for (int64_t done = skip_turns(walk, 0, walk->turns.worker); done < walk->total;) {
        SlBox box = slab_after(walk, done);
        uint64_t slab_start = cache->clock;
        bool can_take_less = box.z.count > 1 || walk->reader;
        progress->slab = (double)box.z.count / (double)walk->total;
        evaluation->keeps_to_device = can_take_less;
        SlStatus status = take_slab(walk, box, done);
        if (status == SL_OUT_OF_MEMORY && can_take_less) {
            g_clear_error(&evaluation->error);
            SL_TRY(finish_writing(walk));
            if (box.z.count > 1 && walk->reader)
                sl_read_ahead_drop(walk->reader);
            else
                g_clear_pointer(&walk->reader, sl_read_ahead_free);
            walk->slab_slices = MAX(box.z.count / 2, 1);
            continue;
        }
        SL_TRY(status);
        if (!walk->reader)
            SL_TRY(finish_writing(walk));
        done = advance(walk, done, box);
        progress->done = (double)done / (double)walk->total;
        report_progress(progress, walk->node->step, 0);
        sl_cache_drop_transient(cache, slab_start);
        if (progress->monitor && progress->monitor->pause)
            progress->monitor->pause(progress->monitor->data);
    }
    return finish_writing(walk);
}

static bool add_sides(Walk *walk, const SlSideOutput *sides)
{
    for (int i = 0; sides && i < SL_MAX_SIDE_OUTPUTS && sides[i].find; i++) {
        const SlNode *node = sides[i].find(walk->node, &walk->evaluation->error);
        if (!node)
            return false;
        walk->sides[i] =
            (Side){node, sl_write_behind_new(walk->evaluation, node->info.shape, sides[i].sink),
                   .is_awaited = sides[i].is_awaited};
    }
    return true;
}

SlStatus sl_walk_turns(SlEvaluation *evaluation, const SlNode *node, SlSpan slices, SlTurns turns,
                       SlAccumulator *accumulator, SlSliceSink sink, const SlSideOutput *sides,
                       const SlMonitor *monitor)
{
    SlEngine *engine = evaluation->engine;
    SlShape shape = node->info.shape;
    Walk walk = {evaluation,
                 node,
                 slices,
                 turns,
                 MIN(sl_slab_size(node, slices, engine->device).slices, turns.slices),
                 shape.t * slices.count,
                 accumulator,
                 sl_read_ahead_new(evaluation, node),
                 sink.take ? sl_write_behind_new(evaluation, shape, sink) : NULL,
                 {{0}}};
    Progress progress = {
        .monitor = monitor, .evaluation = evaluation, .start_us = g_get_monotonic_time()};
    SlMonitor outer = evaluation->monitor;
    evaluation->monitor = (SlMonitor){is_cancelled, report_progress, NULL, &progress};
    evaluation->is_transient = walk.slab_slices < walk.total;

    SlStatus status = add_sides(&walk, sides) ? take_slabs(&walk, &progress) : SL_FAILED;
    for (int i = 0; i < SL_MAX_SIDE_OUTPUTS; i++)
        g_clear_pointer(&walk.sides[i].writer, sl_write_behind_free);
    g_clear_pointer(&walk.reader, sl_read_ahead_free);
    g_clear_pointer(&walk.writer, sl_write_behind_free);
    sl_cache_drop_transient(&engine->cache, engine->cache.clock);
    evaluation->monitor = outer;
    evaluation->is_transient = evaluation->keeps_to_device = false;
    return sl_evaluation_explain(evaluation, node, status);
}

SlStatus sl_walk_slabs_into(SlEvaluation *evaluation, const SlNode *node, SlSpan slices,
                            SlAccumulator *accumulator, SlSliceSink sink, const SlMonitor *monitor)
{
    return sl_walk_turns(evaluation, node, slices, (SlTurns){slices.count, 0, 1}, accumulator, sink,
                         NULL, monitor);
}
