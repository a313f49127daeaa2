#include "core/ops/tomography/fdk.h"

#include "core/ops/tomography/gaps.h"
#include "kernels/tomography/kernels.h"

/* Projections are read, filtered and back-projected in parts of at most this size and share of the
 * budget. */
#define PART_BYTES ((size_t)256 << 20)
#define PART_DIVISOR 16
/* Where a step before needs all the views of a row, each further part would repeat it. */
#define WHOLE_ROWS_DIVISOR 4
/* Radians. The weights of a full turn take the centre only this closely, which changes a value by
 * less than 1e-3, and so a dragged centre seldom filters again. */
#define CENTER_STEP 0.005
#define MIN_ROW_STEP 4

/* All that the filtered views depend on. It has no padding, since its bytes go into the key. */
typedef struct {
    double center, center_row, spread, aspect;
    double scale, band_limit;
    int64_t filter, pads_edges, is_offset;
    int64_t first_bin, width; /* the columns of the result */
    SlKey angles;
} Filtering;

/* Of the widest disc that is reconstructed. */
static int grid_radius(const SlScanGeometry *geometry)
{
    return geometry->radius > 0
               ? geometry->radius
               : (int)fmin(ceil(geometry->size / G_SQRT2), sl_geometry_max_radius(geometry));
}

static Filtering describe_filtering(const SlScanGeometry *geometry, SlFbpOptions options)
{
    bool is_even = geometry->angles.full_turn.is_closed && !geometry->is_offset;
    double step = fmin(CENTER_STEP / fmax(geometry->spread, DBL_MIN), geometry->bins / 16.0);
    double middle = (geometry->bins - 1) / 2.0;
    double center =
        is_even ? middle + step * round((geometry->center - middle) / step) : geometry->center;
    /* The filter's tails beyond the detector belong to the voxels that fall there. */
    double reach =
        geometry->radius > 0 ? 0 : sl_geometry_shadow_of(geometry, grid_radius(geometry));
    reach = fmax(reach, sl_geometry_shadow_of(geometry, geometry->radius) - step);
    int block = MAX(geometry->bins / 32, 4);
    int half =
        block * (int)ceil(fmin(fmax(reach + step, fmax(center, 2 * middle - center)) + step + 2,
                               2.0 * geometry->bins) /
                          block);
    return (Filtering){
        center,
        geometry->center_row,
        geometry->spread,
        geometry->aspect,
        options.scale * cos(geometry->tilt * SL_PI / 180),
        options.band_limit,
        options.filter,
        options.pads_edges,
        geometry->is_offset,
        (int64_t)floor(center) - half + 1,
        2 * (int64_t)half,
        .angles = sl_key_mix((SlKey){{0}}, geometry->angles.degrees,
                             geometry->angles.count * sizeof(double)),
    };
}

typedef struct {
    SlBuffer tables, weights;
    SlWeighViews weighing;
    SlSinogramFilter ramp;
} Filter;

static void clear_filter(Filter *filter)
{
    sl_buffer_release(&filter->tables);
    sl_buffer_release(&filter->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filter, clear_filter)

/* A full turn measures each ray twice. A scan of less than a half turn is scaled up to one, as in a
 * parallel beam. */
static SlStatus weigh_angles(SlRun *run, const SlArc *arc, const Filtering *filtering,
                             Filter *filter)
{
    double covered = (arc->span + arc->step) * SL_PI / 180;
    double total = arc->is_closed ? (filtering->is_offset ? 2 : 1) * SL_PI : fmax(covered, SL_PI);
    g_autofree SlViewWeight *weights = NULL;
    SL_TRY(SL_ALLOCATE(weights, arc->count));
    for (const SlStop *stop = arc->stops; stop < arc->stops + arc->count; stop++)
        weights[stop->row] =
            (SlViewWeight){(float)(filtering->scale * total * arc->shares[stop->row]),
                           (float)((stop->degrees + arc->step / 2) * SL_PI / 180)};
    filter->weighing = (SlWeighViews){.center = (float)filtering->center,
                                      .spread = (float)filtering->spread,
                                      .row_spread = (float)(filtering->spread * filtering->aspect),
                                      .is_short = !arc->is_closed,
                                      .surplus = (float)((covered - SL_PI) / 2)};
    return sl_buffer_upload(&filter->weights, run->device, weights, arc->count, sizeof *weights);
}

static SlStatus open_filter(SlRun *run, const SlScanGeometry *geometry, const Filtering *filtering,
                            Filter *filter)
{
    SL_TRY(weigh_angles(run, &geometry->angles.full_turn, filtering, filter));
    SlFbpOptions options = {(SlRampFilter)filtering->filter, filtering->pads_edges,
                            .band_limit = filtering->band_limit};
    int bins = geometry->bins, first = (int)filtering->first_bin, width = (int)filtering->width;
    filter->ramp = (SlSinogramFilter){.result = {NULL, width, 0, width}, .first_bin = first};
    /* Twice the longest way from a padded bin to a result. */
    filter->ramp.length = sl_fft_length(2 * (MAX(bins - first, first + width) + bins / 2 + 1));
    return sl_fbp_design(run, geometry, options, NULL, &filter->tables, &filter->ramp);
}

/* `source` has a row for each of the views from `first_view` on, which holds their `rows`. Those
 * go to `result` without gaps. */
static SlStatus filter_part(SlRun *run, const Filter *filter, SlSinogram source, int64_t first_view,
                            SlSpan rows, double center_row, float *result)
{
    SL_SCRATCH weighted = {0};
    SL_TRY(sl_buffer_allocate(&weighted, run->device, (int64_t)source.rows * source.bins,
                              sizeof(float)));
    SlWeighViews weighing = filter->weighing;
    weighing.source = source.data;
    weighing.source_stride = source.stride;
    weighing.result = weighted.data;
    weighing.views = source.rows;
    weighing.first_row = (int)rows.start;
    weighing.rows = (int)rows.count;
    weighing.bins = source.bins / weighing.rows;
    weighing.weights = (const SlViewWeight *)filter->weights.data + first_view;
    weighing.center_row = (float)center_row;
    SL_TRY(SL_KERNEL(run, weigh_views, &weighing));
    SlSinogramFilter ramp = filter->ramp;
    ramp.source =
        (SlSinogram){weighted.data, weighing.bins, source.rows * weighing.rows, weighing.bins};
    ramp.result.data = result;
    ramp.result.rows = ramp.source.rows;
    return SL_KERNEL(run, filter_sinogram, &ramp);
}

/* How many of the items, of so many samples each, make a part. The parts come out even. */
static int64_t count_in_part(const SlRun *run, int64_t items, int64_t samples, bool are_whole_rows)
{
    size_t budget = run->device->memory_budget;
    size_t bytes =
        are_whole_rows ? budget / WHOLE_ROWS_DIVISOR : MIN(PART_BYTES, budget / PART_DIVISOR);
    return sl_divide_up(items,
                        sl_divide_up(items, MAX((int64_t)(bytes / sizeof(float)) / samples, 1)));
}

/* Filters some of the region's rows. */
static SlStatus filter_band(SlRun *run, const Filter *filter, SlBox band)
{
    const SlNode *scan = run->node->input;
    SlShape shape = scan->info.shape;
    SlBox output = run->region.output;
    bool is_stack = shape.z > 1;
    SL_BLOCK block = {0};
    SL_SCRATCH filled = {0};
    SL_TRY(sl_run_fetch(run, scan, band, &block));
    const float *values = block.data;
    SL_TRY(
        sl_fill_gaps(run, &values, sl_box_samples(band, shape) / shape.x, (int)shape.x, &filled));

    SlSpan views = is_stack ? band.z : band.y, rows = is_stack ? band.y : (SlSpan){0, 1};
    int64_t width = run->node->info.shape.x, plane = band.y.count * shape.x;
    bool is_whole = shape.c == 1 && band.y.count == output.y.count;
    SL_SCRATCH part = {0};
    if (!is_whole)
        SL_TRY(sl_buffer_allocate(&part, run->device, views.count * rows.count * width,
                                  sizeof(float)));
    for (int64_t channel = 0; channel < shape.c; channel++) {
        SlSinogram source = {(float *)values + channel * plane, (int)(rows.count * shape.x),
                             (int)views.count, is_stack ? shape.c * plane : shape.x};
        SL_TRY(filter_part(run, filter, source, views.start, rows,
                           ((const Filtering *)run->params)->center_row,
                           is_whole ? run->output : part.data));
        size_t bytes = (size_t)(band.y.count * width) * sizeof(float);
        SlCopy copy = {(float *)run->output +
                           (channel * output.y.count + band.y.start - output.y.start) * width,
                       part.data,
                       bytes,
                       (size_t)band.z.count,
                       (size_t)(shape.c * output.y.count * width) * sizeof(float),
                       bytes};
        if (!is_whole)
            SL_TRY(run->device->methods->copy(run->device, &copy));
    }
    return SL_OK;
}

static SlStatus run_filter(SlRun *run)
{
    const SlNode *scan = run->node->input;
    SlShape shape = scan->info.shape;
    g_auto(Filter) filter = {0};
    SL_TRY(open_filter(run, run->prepared, run->params, &filter));
    SlBox band = run->region.output;
    int64_t end = sl_span_end(band.y), most = band.y.count;
    if (shape.z > 1 && scan->needs_whole_sinograms)
        most = count_in_part(run, most, shape.z * shape.c * shape.x, false);
    for (; band.y.start < end; band.y.start += most) {
        band.y.count = MIN(most, end - band.y.start);
        SL_TRY(filter_band(run, &filter, band));
    }
    return SL_OK;
}

static bool prepare_filter(SlNode *node, G_GNUC_UNUSED GError **error)
{
    node->info.shape.x = ((const Filtering *)node->params)->width;
    node->reads_in_parts = true;
    return true;
}

static const SlOp filter_op = {
    .id = "ramp-filter",
    .params_size = sizeof(Filtering),
    .prepare = prepare_filter,
    .region = sl_region_pointwise,
    .run = run_filter,
};

void sl_fdk_prepare(SlNode *node, const SlScanGeometry *geometry, SlFbpOptions options)
{
    Filtering filtering = describe_filtering(geometry, options);
    SlNode *filtered = sl_node_new_helper(node, &filter_op, &filtering, node->input);
    filtered->prepared = geometry;
    sl_node_prepare_helper(filtered, NULL);
    sl_node_use_upstream(node, "filtered", filtered);
    node->reads_in_parts = true;
    /* A slab twice as thick as the rows of the outermost slice reads at most half as many again. */
    node->min_slab_slices = 2 * MAX(sl_fdk_rows(geometry, (SlSpan){0, 1}).count,
                                    sl_fdk_rows(geometry, (SlSpan){geometry->rows - 1, 1}).count);
}

SlSpan sl_fdk_rows(const SlScanGeometry *geometry, SlSpan slices)
{
    /* The kernels round in single precision, and interpolate towards the next row. */
    SlSpan rows = sl_span_grow(sl_geometry_rows(geometry, slices, grid_radius(geometry)), 1, 1,
                               geometry->rows);
    int64_t step =
        MAX((int64_t)1 << g_bit_storage((gulong)(rows.count - slices.count) / 16), MIN_ROW_STEP);
    step = slices.count > 1 ? 1 : step;
    return sl_span_grow(rows, rows.start % step, (step - sl_span_end(rows) % step) % step,
                        geometry->rows);
}

typedef struct {
    SlBuffer matrices, radii;
    SlConeBackprojection job;
} Backprojector;

static void clear_backprojector(Backprojector *backprojector)
{
    sl_buffer_release(&backprojector->matrices);
    sl_buffer_release(&backprojector->radii);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backprojector, clear_backprojector)

/* `radii` has one for each slice of the grid, or is NULL for the grid's own. */
static SlStatus open_backprojector(SlRun *run, const SlScanGeometry *geometry,
                                   const Filtering *filtering, SlSpan slices, const int *radii,
                                   Backprojector *backprojector)
{
    int views = geometry->angles.count;
    g_autofree SlConeMatrix *matrices = NULL;
    g_autofree int *own = NULL;
    SL_TRY(SL_ALLOCATE(matrices, views));
    SL_TRY(SL_ALLOCATE(own, slices.count));
    for (int view = 0; view < views; view++)
        matrices[view] = sl_geometry_view(geometry, view, (int)filtering->first_bin).matrix;
    for (int64_t i = 0; i < slices.count; i++)
        own[i] = radii ? radii[slices.start + i] : grid_radius(geometry);
    SL_TRY(
        sl_buffer_upload(&backprojector->matrices, run->device, matrices, views, sizeof *matrices));
    SL_TRY(sl_buffer_upload(&backprojector->radii, run->device, own, slices.count, sizeof *own));
    backprojector->job = (SlConeBackprojection){
        .bins = (int)filtering->width,
        .detector_rows = geometry->rows,
        .pose = sl_geometry_pose(geometry),
        .size = geometry->size,
        .first_slice = (int)slices.start,
        .slices = (int)slices.count,
        .source_slice = (float)(geometry->center_row + geometry->margin),
        .radii = backprojector->radii.data,
    };
    return SL_OK;
}

static SlConeBackprojection describe_part(const Backprojector *backprojector, SlSpan views,
                                          SlSpan rows)
{
    SlConeBackprojection job = backprojector->job;
    job.count = (int)views.count;
    job.matrices = (const SlConeMatrix *)backprojector->matrices.data + views.start;
    job.adds = views.start > 0;
    job.first_row = (int)rows.start;
    job.rows = (int)rows.count;
    job.view_stride = rows.count * job.bins;
    job.slice_stride = (int64_t)job.size * job.size;
    return job;
}

SlStatus sl_fdk_run(SlRun *run, const SlScanGeometry *geometry)
{
    const SlNode *filtered = sl_node_input(run->node, "filtered");
    SlShape shape = filtered->info.shape;
    SlBox box = run->region.input;
    g_auto(Backprojector) backprojector = {0};
    SL_TRY(open_backprojector(run, geometry, filtered->params, run->region.output.z,
                              run->node->slice_radii, &backprojector));
    int64_t plane = box.y.count * shape.x;
    int64_t most =
        count_in_part(run, shape.z, shape.c * plane, run->node->input->needs_whole_sinograms);
    for (box.z.start = 0; box.z.start < shape.z; box.z.start += most) {
        box.z.count = MIN(most, shape.z - box.z.start);
        SL_BLOCK part = {0};
        SL_TRY(sl_run_fetch(run, filtered, box, &part));
        sl_findings_merge_diagnostics(run->findings, sl_block_findings(&part));
        SlConeBackprojection job = shape.z > 1 ? describe_part(&backprojector, box.z, box.y)
                                               : describe_part(&backprojector, box.y, box.z);
        job.view_stride *= shape.z > 1 ? shape.c : 1;
        job.slice_stride *= shape.c;
        for (int64_t channel = 0; channel < shape.c; channel++) {
            job.views = (const float *)part.data + channel * plane;
            job.volume = (float *)run->output + channel * job.size * job.size;
            SL_TRY(SL_KERNEL(run, backproject_cone, &job));
        }
        SL_TRY(sl_run_progress(run, (double)sl_span_end(box.z) / (double)shape.z));
    }
    return SL_OK;
}

SlStatus sl_fdk(SlRun *run, const SlScanGeometry *geometry, SlFbpOptions options, SlSinogram views,
                float *volume)
{
    Filtering filtering = describe_filtering(geometry, options);
    g_auto(Filter) filter = {0};
    g_auto(Backprojector) backprojector = {0};
    SL_SCRATCH filtered = {0};
    SlSpan rows = {0, geometry->rows};
    int64_t plane = rows.count * filtering.width,
            most = count_in_part(run, views.rows, plane, false);
    SL_TRY(open_filter(run, geometry, &filtering, &filter));
    SL_TRY(open_backprojector(run, geometry, &filtering, (SlSpan){0, sl_geometry_depth(geometry)},
                              NULL, &backprojector));
    SL_TRY(sl_buffer_allocate(&filtered, run->device, most * plane, sizeof(float)));
    for (SlSpan part = {0}; part.start < views.rows; part.start += most) {
        part.count = MIN(most, views.rows - part.start);
        SlSinogram source = {views.data + part.start * views.stride, views.bins, (int)part.count,
                             views.stride};
        SL_TRY(filter_part(run, &filter, source, part.start, rows, geometry->center_row,
                           filtered.data));
        SlConeBackprojection job = describe_part(&backprojector, part, rows);
        job.views = filtered.data;
        job.volume = volume;
        SL_TRY(SL_KERNEL(run, backproject_cone, &job));
    }
    return SL_OK;
}
