#include "core/ops/tomography/solver.h"

#include "kernels/point/kernels.h"
#include "kernels/tomography/kernels.h"

SlStatus sl_solver_allocate(SlSolver *solver, SlSolverBuffer which, int64_t count, bool is_zeroed)
{
    SL_TRY(sl_buffer_allocate(&solver->buffers[which], solver->run->device, count, sizeof(float)));
    float *values = sl_solver_array(solver, which);
    return is_zeroed
               ? SL_KERNEL(solver->run, mix_planes, &(SlMixPlanes){values, values, count, 0, NULL})
               : SL_OK;
}

SlMapDisc sl_solver_map(const SlSolver *solver, const float *source, SlSolverBuffer result)
{
    const SlScanGeometry *grid = &solver->projector.geometry;
    return (SlMapDisc){.source = source,
                       .source_size = grid->size,
                       .result = sl_solver_array(solver, result),
                       .size = grid->size,
                       .radius = grid->radius,
                       .scale = 1,
                       .low = -INFINITY,
                       .high = INFINITY};
}

/* The rays cannot tell the level of a wide sample, so the start decides it: an even disc, and the
 * filtered back-projection of what that leaves unexplained. */
static SlStatus begin_from_disc(SlSolver *solver, const SlSinogramStatistics *statistics,
                                SlFbpOptions options)
{
    SlRun *run = solver->run;
    float *image = sl_solver_array(solver, SL_SOLVER_IMAGE);
    SlMapDisc disc = sl_solver_map(solver, NULL, SL_SOLVER_ASCENT);
    disc.radius = (int)statistics->disc_radius;
    disc.scale = (float)statistics->disc_value;
    SlMisfit misfit = {
        solver->measured,
        sl_projector_sinogram(&solver->projector, 0, sl_solver_array(solver, SL_SOLVER_SINOGRAM)),
        NULL, solver->buffers[SL_SOLVER_ROW_SUMS].data};
    SL_TRY(SL_KERNEL(run, map_disc, &disc));
    SL_TRY(sl_projector_forward(&solver->projector, 0, disc.result, misfit.estimate));
    SL_TRY(SL_KERNEL(run, misfit, &misfit));
    options.scale = -1;
    SL_TRY(sl_fbp(run, &solver->projector, options, misfit.estimate, 1, image, 0));
    SlMapDisc sum = sl_solver_map(solver, image, SL_SOLVER_IMAGE);
    sum.addend = disc.result;
    return SL_KERNEL(run, map_disc, &sum);
}

/* The ramp would turn a gap into a streak, which the iterations are slow to remove. */
static SlStatus fill_gaps(SlSolver *solver, SlBuffer *storage, SlSinogram *filled)
{
    SlSinogram measured = solver->measured;
    *filled = measured;
    if (solver->range.not_finite == 0)
        return SL_OK;
    SlDevice *device = solver->run->device;
    int64_t count = (int64_t)measured.rows * measured.bins;
    SL_TRY(sl_buffer_allocate(storage, device, 2 * count, sizeof(float)));
    float *copy = storage->data;
    size_t bytes = (size_t)measured.bins * sizeof(float);
    SL_TRY(
        device->methods->copy(device, &(SlCopy){copy, measured.data, bytes, (size_t)measured.rows,
                                                bytes, (size_t)measured.stride * sizeof(float)}));
    *filled = (SlSinogram){copy + count, measured.bins, measured.rows, measured.bins};
    SlSinogramShape shape = {measured.rows, measured.bins, 1, measured.bins};
    return sl_kernel_fill_gaps(device, &(SlFillGaps){shape, copy, filled->data, NULL, NULL});
}

SlStatus sl_solver_begin_from_fbp(SlSolver *solver, const SlSinogramStatistics *statistics,
                                  SlRampFilter filter)
{
    SlScanGeometry *grid = &solver->projector.geometry;
    /* Views that lie this far apart determine the frequencies below 1 / (step x diameter). Far
     * above that they give mostly streaks, which no later step could see. */
    double step = grid->angles.half_turn.step * SL_PI / 180;
    SlFbpOptions options = {filter, true, step > 0 ? 4 / (step * 2 * grid->radius) : 0, 1};
    grid->size += 2 * MAX(statistics->radius - MAX(grid->size / 2, grid->radius), 0);
    grid->radius = statistics->radius;

    int64_t pixels = sl_solver_pixels(solver);
    const SlSolverBuffer images[] = {SL_SOLVER_IMAGE, SL_SOLVER_PREVIOUS, SL_SOLVER_GAINS,
                                     SL_SOLVER_ASCENT, SL_SOLVER_NEXT_IMAGE};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++)
        SL_TRY(sl_solver_allocate(solver, images[i], pixels, images[i] == SL_SOLVER_PREVIOUS));
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_DUAL, 2 * pixels, true));
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_NEXT_DUAL, 2 * pixels, false));
    if (statistics->disc_radius > 0)
        return begin_from_disc(solver, statistics, options);
    SL_SCRATCH storage = {0};
    SlSinogram filled;
    SL_TRY(fill_gaps(solver, &storage, &filled));
    return sl_fbp(solver->run, &solver->projector, options, filled, 1,
                  sl_solver_array(solver, SL_SOLVER_IMAGE), 0);
}

static void swap_buffers(SlSolver *solver, SlSolverBuffer first, SlSolverBuffer second)
{
    SlBuffer held = solver->buffers[first];
    solver->buffers[first] = solver->buffers[second];
    solver->buffers[second] = held;
}

SlStatus sl_solver_step(SlSolver *solver, SlTvStep job, SlSolverBuffer origin, int rounds)
{
    job.size = solver->projector.geometry.size;
    job.image = sl_solver_array(solver, origin);
    job.ascent = sl_solver_array(solver, SL_SOLVER_ASCENT);
    job.gains = sl_solver_array(solver, SL_SOLVER_GAINS);
    job.result = sl_solver_array(solver, SL_SOLVER_NEXT_IMAGE);
    for (int round = 0; round < rounds; round++) {
        job.dual = sl_solver_array(solver, SL_SOLVER_DUAL);
        job.next_dual = sl_solver_array(solver, SL_SOLVER_NEXT_DUAL);
        SL_TRY(SL_KERNEL(solver->run, tv_step, &job));
        swap_buffers(solver, SL_SOLVER_DUAL, SL_SOLVER_NEXT_DUAL);
    }
    swap_buffers(solver, SL_SOLVER_IMAGE, SL_SOLVER_NEXT_IMAGE);
    return SL_OK;
}

/* The solvers of one slice's channels, which share a row of the table. */
typedef struct {
    SlRun *run;
    const SlSolverClass *class;
    int64_t slice, channels;
    char *solvers;
    double *row_sums;
} Slice;

static SlSolver *solver_of(const Slice *slice, int64_t channel)
{
    return (SlSolver *)(void *)(slice->solvers + (size_t)channel * slice->class->size);
}

static void clear_slice(Slice *slice)
{
    for (int64_t channel = 0; slice->solvers && channel < slice->channels; channel++) {
        sl_projector_clear(&solver_of(slice, channel)->projector);
        for (int i = 0; i < SL_SOLVER_BUFFER_COUNT; i++)
            sl_buffer_release(&solver_of(slice, channel)->buffers[i]);
    }
    g_free(slice->solvers);
    g_free(slice->row_sums);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slice, clear_slice)

static SlStatus start_channel(const Slice *slice, int64_t channel)
{
    SlRun *run = slice->run;
    const SlScan *scan = run->prepared;
    SlSolver *solver = solver_of(slice, channel);
    SlSinogram data = sl_scan_sinogram(run, slice->slice, channel);
    *solver = (SlSolver){run, run->region.output.z.start + slice->slice, .measured = data};
    SL_TRY(SL_KERNEL(run, find_range,
                     &(SlFindRange){data.data, data.bins, data.rows, data.stride, &solver->range}));
    if (solver->range.not_finite > 0)
        sl_findings_add_note(run->findings, _("values that are not finite were left out"));
    SL_TRY(sl_projector_init(&solver->projector, run->device, scan->method, &scan->geometry));
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_SINOGRAM, (int64_t)data.rows * data.bins, false));
    SL_TRY(sl_buffer_allocate(&solver->buffers[SL_SOLVER_ROW_SUMS], run->device, data.rows,
                              sizeof(double)));
    SL_TRY(slice->class->start(solver));
    int64_t first = (slice->slice * slice->channels + channel) * SL_SOLVER_STATE_COUNT;
    for (int i = 0; run->earlier.state && i < SL_SOLVER_STATE_COUNT; i++)
        if (solver->buffers[i].data)
            SL_TRY(sl_device_copy(run->device, solver->buffers[i].data,
                                  run->earlier.state[first + i].data, solver->buffers[i].bytes));
    return SL_OK;
}

static SlStatus iterate(const Slice *slice, int64_t index, double *figure)
{
    for (int64_t channel = 0; channel < slice->channels; channel++) {
        SlSolver *solver = solver_of(slice, channel);
        const SlBuffer *sums = &solver->buffers[SL_SOLVER_ROW_SUMS];
        SL_TRY(slice->class->iterate(solver, index));
        SL_TRY(sl_device_copy(slice->run->device, slice->row_sums, sums->data,
                              (size_t)solver->measured.rows * sizeof(double)));
        for (int row = 0; row < solver->measured.rows; row++)
            *figure += slice->row_sums[row];
    }
    return SL_OK;
}

static SlStatus write_images(const Slice *slice)
{
    const SlScanGeometry *geometry = &((const SlScan *)slice->run->prepared)->geometry;
    for (int64_t channel = 0; channel < slice->channels; channel++) {
        const SlSolver *solver = solver_of(slice, channel);
        SlMapDisc job =
            sl_solver_map(solver, sl_solver_array(solver, SL_SOLVER_IMAGE), SL_SOLVER_IMAGE);
        job.size = geometry->size;
        job.radius = geometry->radius;
        job.result = (float *)slice->run->output +
                     (slice->slice * slice->channels + channel) * job.size * job.size;
        job.scale = (float)(1 / geometry->path_length);
        SL_TRY(SL_KERNEL(slice->run, map_disc, &job));
    }
    return SL_OK;
}

static size_t state_bytes(const Slice *slice)
{
    size_t bytes = 0;
    for (int64_t channel = 0; channel < slice->channels; channel++)
        for (int i = 0; i < SL_SOLVER_STATE_COUNT; i++)
            bytes += solver_of(slice, channel)->buffers[i].bytes;
    return bytes;
}

/* The first slice decides `keeps_state` for all. */
static SlStatus solve_slice(SlRun *run, const SlSolverClass *class, int64_t index,
                            int64_t iterations, bool *keeps_state)
{
    g_auto(Slice) slice = {run, class, index, .channels = run->node->info.shape.c};
    SL_TRY(SL_ALLOCATE_ZEROED(slice.solvers, slice.channels * (int64_t) class->size));
    SL_TRY(SL_ALLOCATE(slice.row_sums, ((const SlScan *)run->prepared)->geometry.angles.count));
    for (int64_t channel = 0; channel < slice.channels; channel++)
        SL_TRY(start_channel(&slice, channel));
    int64_t done = run->earlier.state ? run->earlier.iterations : 0;
    if (done > 0)
        SL_TRY(
            sl_table_append(run->findings->results.table, run->earlier.table, index * done, done));

    SlSpan slices = run->region.output.z;
    while (done < iterations) {
        double row[] = {(double)(done + 1), 0};
        SL_TRY(iterate(&slice, done++, &row[1]));
        SL_TRY(sl_run_add_row(run, slices.start + index, row, 2));
        SL_TRY(sl_run_progress(run, (double)(index * iterations + done) /
                                        (double)(slices.count * iterations)));
        if (slices.count == 1 && done < iterations && sl_run_should_publish(run)) {
            SL_TRY(write_images(&slice));
            SL_TRY(sl_run_publish(run));
        }
    }
    SL_TRY(write_images(&slice));
    if (index == 0)
        *keeps_state = sl_run_may_keep_state(run, (size_t)slices.count * state_bytes(&slice));
    for (int64_t channel = 0; *keeps_state && channel < slice.channels; channel++)
        SL_TRY(sl_run_keep_state(run, solver_of(&slice, channel)->buffers, SL_SOLVER_STATE_COUNT));
    return SL_OK;
}

SlStatus sl_solve(SlRun *run, const SlSolverClass *class, int64_t iterations)
{
    const SlColumn columns[] = {
        {"iteration", SL_CELL_INTEGER, .role = SL_COLUMN_ITERATION, SL_PLOT_X},
        {class->figure, .plot = SL_PLOT_Y},
    };
    sl_run_begin_table(run, columns, G_N_ELEMENTS(columns));
    bool keeps_state = false;
    for (int64_t slice = 0; slice < run->region.output.z.count; slice++)
        SL_TRY(solve_slice(run, class, slice, iterations, &keeps_state));
    return SL_OK;
}
