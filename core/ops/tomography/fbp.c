#include "core/ops/tomography/fbp.h"

#include "core/data/list.h"
#include "kernels/tomography/detector-window.h"
#include "kernels/tomography/kernels.h"

/* Filtered together, which bounds the scratch memory. */
#define BATCH_SLICES 8

static double smooth_step(double share)
{
    share = CLAMP(share, 0, 1);
    return share * share * share * (10 - share * (15 - 6 * share));
}

/* W(s) + W(-s) = 1 about the axis. It is smooth, since the ramp would turn a kink into a ring. Over
 * a wide overlap it stays at 1/2 for as long as it can, where the noise is least. */
static float overlap_weight(const SlScanGeometry *geometry, int bin)
{
    double center = geometry->center, to_right_edge = geometry->bins - 1 - center;
    double overlap = fmax(fmin(center, to_right_edge), 0.5), ramp = geometry->bins / 4.0;
    double outwards = (bin - center) * (center < to_right_edge ? 1 : -1);
    if (overlap <= ramp)
        return (float)smooth_step((1 + outwards / overlap) / 2);
    return (float)(1 + copysign(smooth_step(1 + (fabs(outwards) - overlap) / ramp), outwards)) / 2;
}

SlStatus sl_fbp_design(SlRun *run, const SlScanGeometry *geometry, SlFbpOptions options,
                       const SlArc *weighted, SlBuffer *tables, SlSinogramFilter *job)
{
    int bins = geometry->bins, rows = weighted ? weighted->count : 0, gains = job->length / 2 + 1;
    job->margin = options.pads_edges && options.filter != SL_RAMP_NONE ? bins / 2 : 0;
    g_autofree float *values = NULL;
    SL_TRY(SL_ALLOCATE(values, gains + rows + bins));
    SL_TRY(sl_ramp_response(sl_run_host(run), options.filter, job->length, values));
    for (int i = 0; options.band_limit > 0 && i < gains; i++)
        values[i] *= (float)smooth_step(2 - (double)i / job->length / options.band_limit);
    for (int row = 0; row < rows; row++)
        values[gains + row] =
            (float)((geometry->is_offset ? 2 : 1) * SL_PI * weighted->shares[row]);
    for (int bin = 0; bin < bins; bin++)
        values[gains + rows + bin] = geometry->is_offset ? overlap_weight(geometry, bin) : 1;
    SL_TRY(sl_buffer_upload(tables, run->device, values, gains + rows + bins, sizeof(float)));
    job->response = tables->data;
    job->row_weights = weighted ? job->response + gains : NULL;
    job->column_weights = job->response + gains + rows;
    return SL_OK;
}

/* Fills in all of the job but its sinograms' data. */
static SlStatus design_filter(SlRun *run, const SlScanGeometry *geometry, SlFbpOptions options,
                              SlBuffer *tables, SlSinogramFilter *job)
{
    const SlAngles *angles = &geometry->angles;
    int reach = (int)ceil(geometry->size / (geometry->radius > 0 ? 2 : G_SQRT2));
    reach += SL_WINDOW_MARGIN + 2;
    *job = (SlSinogramFilter){
        .result = {NULL, 2 * reach, angles->count, 2 * (int64_t)reach},
        .first_bin = (int)floor(geometry->center) - reach + 1,
        /* Twice the longest way from a padded bin to a result, whatever the centre. */
        .length = sl_fft_length(MAX(2 * (geometry->bins + geometry->size), 128)),
    };
    return sl_fbp_design(run, geometry, options,
                         geometry->is_offset ? &angles->full_turn : &angles->half_turn, tables,
                         job);
}

SlStatus sl_fbp(SlRun *run, const SlProjector *projector, SlFbpOptions options, SlSinogram first,
                int64_t slices, float *images, int64_t image_stride)
{
    const SlScanGeometry *geometry = &projector->geometry;
    SL_SCRATCH tables = {0};
    SL_SCRATCH filtered = {0};
    SlSinogramFilter filter;
    SL_TRY(design_filter(run, geometry, options, &tables, &filter));
    int64_t samples = filter.result.rows * filter.result.stride;
    SL_TRY(sl_buffer_allocate(&filtered, run->device, MIN(slices, BATCH_SLICES) * samples,
                              sizeof(float)));
    filter.source = first;
    filter.result.data = filtered.data;
    SlProjection job = {
        .width = geometry->size,
        .height = geometry->size,
        .disc_radius = geometry->radius,
        .sinogram = filter.result,
        .directions = projector->directions.data,
        .host_directions = projector->host_directions,
        .center = geometry->center - filter.first_bin,
        .scale = (float)options.scale,
        .image_slice_stride = image_stride,
        .sinogram_slice_stride = samples,
    };
    for (int64_t done = 0; done < slices; done += job.slices) {
        job.slices = (int)MIN(BATCH_SLICES, slices - done);
        for (int i = 0; i < job.slices; i++) {
            filter.source.data = first.data + (done + i) * first.bins;
            filter.result.data = job.sinogram.data + i * samples;
            SL_TRY(SL_KERNEL(run, filter_sinogram, &filter));
        }
        job.image = images + done * image_stride;
        SL_TRY(sl_backproject(run->device, projector->method, &job));
    }
    return SL_OK;
}
