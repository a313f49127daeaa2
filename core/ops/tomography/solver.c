#include "core/ops/tomography/solver.h"

#include "core/ops/tomography/fdk.h"
#include "kernels/point/kernels.h"
#include "kernels/tomography/kernels.h"

/* The arrays of the grid's size and of the data's that a solver, its projector and the cache hold.
 */
#define VOLUME_COPIES 10
#define SCAN_COPIES 6

static bool check_memory(const SlNode *node, const SlScanGeometry *geometry, GError **error)
{
    double voxels = pow(geometry->size, 2) * (geometry->rows + 2.0 * sl_geometry_margin(geometry));
    double samples = (double)geometry->angles.count * geometry->rows * geometry->bins;
    double bytes = (double)node->info.shape.c * (VOLUME_COPIES * voxels + SCAN_COPIES * samples) *
                   sizeof(float);
    size_t budget = sl_node_memory_budget(node);
    if (bytes <= (double)budget)
        return true;
    g_autofree char *needed = g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *allowed = g_format_size_full(budget, G_FORMAT_SIZE_IEC_UNITS);
    return sl_fail(
        error, SL_ERROR_MEMORY,
        _("not enough memory: the rays cross the slices, so the whole volume is solved at "
          "once; that takes about %s, and at most %s may be used. Put bin or crop first, "
          "or use reconstruct"),
        needed, allowed);
}

SlScan *sl_solver_prepare(SlNode *node, SlScanSettings settings, GError **error)
{
    SlScan *scan = sl_scan_prepare(node, settings, error);
    bool is_whole = scan && sl_geometry_view_rows(&scan->geometry) > 1;
    return is_whole && !check_memory(node, &scan->geometry, error) ? NULL : scan;
}

SlRegion sl_solver_region(const SlNode *node, SlBox wanted)
{
    if (!sl_geometry_is_planar(&((const SlScan *)node->prepared)->geometry))
        wanted.z = (SlSpan){0, node->info.shape.z};
    return sl_scan_region(node, wanted, wanted.z);
}

/* The grid also gets the slices that the rays cross within the radius. */
void sl_solver_widen(SlSolver *solver, int radius)
{
    SlScanGeometry *grid = &solver->projector.geometry;
    radius = MAX((int)fmin(radius, sl_geometry_max_radius(grid)), grid->radius);
    grid->size += 2 * MAX(radius - MAX(grid->size / 2, grid->radius), 0);
    grid->radius = radius;
    grid->margin = sl_geometry_margin(grid);
    while (grid->margin > 0 && sl_geometry_max_radius(grid) < radius)
        grid->margin--;
}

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

SlStatus sl_solver_apply_map(const SlSolver *solver, SlMapDisc job, bool masks_each_slice)
{
    const SlScanGeometry *grid = &solver->projector.geometry;
    int64_t pixels = (int64_t)job.size * job.size;
    for (int z = 0; z < sl_geometry_depth(grid); z++) {
        SlMapDisc slice = job;
        slice.source = job.source ? job.source + z * pixels : NULL;
        slice.addend = job.addend ? job.addend + z * pixels : NULL;
        slice.result += z * pixels;
        if (masks_each_slice)
            slice.mask += CLAMP(z - grid->margin, 0, sl_geometry_view_rows(grid) - 1) * pixels;
        SL_TRY(SL_KERNEL(solver->run, map_disc, &slice));
    }
    return SL_OK;
}

static SlStatus back_project(SlSolver *solver, SlFbpOptions options, SlSinogram data)
{
    float *image = sl_solver_array(solver, SL_SOLVER_IMAGE);
    return sl_geometry_is_planar(&solver->projector.geometry)
               ? sl_fbp(solver->run, &solver->projector, options, data, 1, image, 0)
               : sl_fdk(solver->run, &solver->projector.geometry, options, data, image);
}

/* The rays cannot tell the level of a wide sample, so the start decides it: an even disc, and the
 * filtered back-projection of what that leaves unexplained. */
static SlStatus begin_from_disc(SlSolver *solver, const SlSinogramStatistics *statistics,
                                SlFbpOptions options)
{
    SlRun *run = solver->run;
    float *image = sl_solver_array(solver, SL_SOLVER_IMAGE);
    SlMapDisc disc = sl_solver_map(solver, NULL, SL_SOLVER_ASCENT);
    disc.radius = MIN((int)statistics->disc_radius, disc.radius);
    disc.scale = (float)statistics->disc_value;
    SlMisfit misfit = {
        solver->measured,
        sl_projector_sinogram(&solver->projector, 0, sl_solver_array(solver, SL_SOLVER_SINOGRAM)),
        NULL, solver->buffers[SL_SOLVER_ROW_SUMS].data};
    SL_TRY(sl_solver_apply_map(solver, disc, false));
    SL_TRY(sl_projector_forward(&solver->projector, 0, disc.result, misfit.estimate));
    SL_TRY(SL_KERNEL(run, misfit, &misfit));
    options.scale = -1;
    SL_TRY(back_project(solver, options, misfit.estimate));
    SlMapDisc sum = sl_solver_map(solver, image, SL_SOLVER_IMAGE);
    sum.addend = disc.result;
    return sl_solver_apply_map(solver, sum, false);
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
    SlSinogram lines = sl_projector_lines(&solver->projector, NULL);
    SlSinogramShape shape = {lines.rows, lines.bins, 1, lines.bins};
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
    sl_solver_widen(solver, statistics->radius);

    int64_t pixels = sl_solver_pixels(solver);
    const SlSolverBuffer images[] = {SL_SOLVER_IMAGE, SL_SOLVER_PREVIOUS, SL_SOLVER_GAINS,
                                     SL_SOLVER_ASCENT, SL_SOLVER_NEXT_IMAGE};
    for (size_t i = 0; i < G_N_ELEMENTS(images); i++)
        SL_TRY(sl_solver_allocate(solver, images[i], pixels, images[i] == SL_SOLVER_PREVIOUS));
    bool is_volume = sl_geometry_depth(grid) > 1;
    SL_TRY(sl_solver_allocate(solver, SL_SOLVER_DUAL, (is_volume ? 3 : 2) * pixels, true));
    if (!is_volume)
        SL_TRY(sl_solver_allocate(solver, SL_SOLVER_NEXT_DUAL, 2 * pixels, false));
    if (statistics->disc_radius > 0)
        return begin_from_disc(solver, statistics, options);
    SL_SCRATCH storage = {0};
    SlSinogram filled;
    SL_TRY(fill_gaps(solver, &storage, &filled));
    return back_project(solver, options, filled);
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
    job.slices = sl_geometry_depth(&solver->projector.geometry);
    job.dual = job.next_dual = sl_solver_array(solver, SL_SOLVER_DUAL);
    for (int round = 0; job.slices > 1 && round < rounds; round++)
        SL_TRY(SL_KERNEL(solver->run, tv_step_volume, &job));
    for (int round = 0; job.slices == 1 && round < rounds; round++) {
        job.dual = sl_solver_array(solver, SL_SOLVER_DUAL);
        job.next_dual = sl_solver_array(solver, SL_SOLVER_NEXT_DUAL);
        SL_TRY(SL_KERNEL(solver->run, tv_step, &job));
        swap_buffers(solver, SL_SOLVER_DUAL, SL_SOLVER_NEXT_DUAL);
    }
    swap_buffers(solver, SL_SOLVER_IMAGE, SL_SOLVER_NEXT_IMAGE);
    return SL_OK;
}

/* The solvers of the channels of one slice, or of the volume, which share a row of the table. */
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
    *solver = (SlSolver){run, run->region.output.z.start + slice->slice, channel, .measured = data};
    SL_TRY(SL_KERNEL(run, find_range,
                     &(SlFindRange){data.data, data.bins, data.rows, data.stride, &solver->range}));
    if (solver->range.not_finite > 0)
        sl_findings_add_note(run->findings, _("values that are not finite were left out"));
    SL_TRY(sl_projector_init(&solver->projector, run->device, scan->method, &scan->geometry));
    sl_solver_widen(solver, scan->geometry.radius);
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
        if (!slice->class->figure)
            continue;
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
        int64_t pixels = (int64_t)job.size * job.size;
        const float *first = job.source + solver->projector.geometry.margin * pixels;
        const int *radii = slice->run->node->slice_radii;
        job.size = geometry->size;
        job.scale = (float)(1 / geometry->path_length);
        for (int64_t z = 0; z < sl_geometry_view_rows(geometry); z++) {
            job.source = first + z * pixels;
            job.radius = radii ? radii[z] : geometry->radius;
            job.high = job.radius > 0 ? INFINITY : 0;
            job.low = -job.high;
            job.result = (float *)slice->run->output +
                         ((slice->slice + z) * slice->channels + channel) * job.size * job.size;
            SL_TRY(SL_KERNEL(slice->run, map_disc, &job));
        }
    }
    return SL_OK;
}

/* The slices that are solved one after the other; a whole volume counts as one. */
static SlSpan separate_slices(const SlRun *run)
{
    bool is_planar = sl_geometry_is_planar(&((const SlScan *)run->prepared)->geometry);
    return is_planar ? run->region.output.z : (SlSpan){0, 1};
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
    if (done > 0 && class->figure)
        SL_TRY(
            sl_table_append(run->findings->results.table, run->earlier.table, index * done, done));

    SlSpan slices = separate_slices(run);
    while (done < iterations) {
        double row[] = {(double)(done + 1), 0};
        SL_TRY(iterate(&slice, done++, &row[1]));
        if (class->figure)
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
    bool is_planar = sl_geometry_is_planar(&((const SlScan *)run->prepared)->geometry);
    if (class->figure)
        (is_planar ? sl_run_begin_table : sl_run_begin_volume_table)(run, columns,
                                                                     G_N_ELEMENTS(columns));
    bool keeps_state = false;
    for (int64_t slice = 0; slice < separate_slices(run).count; slice++)
        SL_TRY(solve_slice(run, class, slice, iterations, &keeps_state));
    return SL_OK;
}
