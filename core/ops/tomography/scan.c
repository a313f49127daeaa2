#include "core/ops/tomography/scan.h"

#include "core/data/number.h"
#include "core/ops/common/planes.h"
#include "core/ops/tomography/center.h"

/* Detector rows that are averaged in the search for the axis. */
#define CENTER_ROWS 4
/* Pixels to either side, so that a slider moves the axis by fractions of one. */
#define CENTER_SLIDER_REACH 20

static bool is_stack(const SlNode *node)
{
    return node->input->info.shape.z > 1;
}

static bool choose_size(SlNode *node, SlScan *scan, SlSliceWidth width, GError **error)
{
    scan->size = width == SL_WIDTH_DOUBLE ? 2 * scan->bins : scan->bins;
    if (width != SL_WIDTH_AUTO || !scan->angles.full_turn.is_closed)
        return true;
    SlCenter center = {.position = scan->center};
    if (isnan(center.position) && !sl_node_fit(node, &center, sizeof center, error))
        return false;
    if (fabs(center.position - (scan->bins - 1) / 2.0) > scan->bins / 4.0)
        scan->size = 2 * scan->bins;
    return true;
}

SlScan *sl_scan_prepare(SlNode *node, const char *angles, double center, SlSliceWidth width,
                        GError **error)
{
    SlImageInfo input = node->info;
    SlScan *scan = sl_node_allocate(node, 1, sizeof *scan);
    node->prepared = scan;
    scan->bins = (int)input.shape.x;
    scan->center = center;
    scan->path_length = sl_path_length(node);
    if (center < 0 || center > scan->bins - 1) {
        sl_fail(error, SL_ERROR_DATA, _("center: %s is off the detector, which runs from 0 to %d"),
                sl_number_format(center).text, scan->bins - 1);
        return NULL;
    }
    int64_t count = is_stack(node) ? input.shape.z : input.shape.y;
    const SlScan *full = node->original ? node->original->prepared : NULL;
    if (full) {
        if (!sl_angles_thin(node, &full->angles, (int)count, &scan->angles, error))
            return NULL;
        scan->size = full->size / full->bins * scan->bins;
    } else if (!sl_angles_resolve(node, angles, input.angles, count, &scan->angles, error) ||
               !choose_size(node, scan, width, error)) {
        return NULL;
    }

    sl_node_set_grid(node, scan->size, scan->size);
    sl_node_forget_range(node);
    node->info.shape.z = is_stack(node) ? input.shape.y : 1;
    node->info.pixel_size = (SlPixelSize){input.pixel_size.x, input.pixel_size.x,
                                          is_stack(node) ? input.pixel_size.y : 0};
    node->info.disc_radius = MAX(scan->size / 2, 1);
    return scan;
}

SlRegion sl_scan_region(const SlNode *node, SlBox wanted)
{
    SlBox input = sl_box_whole(node->input->info.shape, wanted.t);
    if (is_stack(node))
        input.y = wanted.z;
    SlBox output = {wanted.t, wanted.z, {0, node->info.shape.y}};
    return (SlRegion){input, output, output};
}

static SlSinogram sinogram_in(const SlNode *node, const float *samples, SlBox box, int64_t slice,
                              int64_t channel)
{
    const SlScan *scan = node->prepared;
    int64_t plane = box.y.count * scan->bins;
    return (SlSinogram){(float *)samples + channel * plane + slice * scan->bins, scan->bins,
                        scan->angles.count,
                        is_stack(node) ? node->input->info.shape.c * plane : scan->bins};
}

SlSinogram sl_scan_sinogram(const SlRun *run, int64_t slice, int64_t channel)
{
    return sinogram_in(run->node, run->input, run->region.input, slice, channel);
}

/* A value that is not finite counts as the one before it. */
static void add_sinogram(SlSinogram sinogram, float *sums)
{
    for (int64_t row = 0; row < sinogram.rows; row++) {
        const float *values = sinogram.data + row * sinogram.stride;
        float value = 0;
        for (int x = 0; x < sinogram.bins; x++) {
            value = sl_is_finite(values[x]) ? values[x] : value;
            sums[row * sinogram.bins + x] += value;
        }
    }
}

/* `height` is a share of the detector's. */
static SlStatus find_center_at(SlRun *run, double height, SlCenter *center)
{
    const SlNode *node = run->node;
    const SlScan *scan = run->prepared;
    SlShape shape = node->input->info.shape;
    SlBox box = sl_box_whole(shape, 0);
    int64_t slices = is_stack(node) ? MIN(shape.y, CENTER_ROWS) : 1;
    if (is_stack(node))
        box.y = (SlSpan){(int64_t)(height * (double)(shape.y - slices)), slices};
    SL_BLOCK block = {0};
    SL_SCRATCH sums = {0};
    SL_TRY(sl_run_fetch_to_host(run, node->input, box, &block));
    SL_TRY(sl_buffer_allocate(&sums, sl_run_host(run), (int64_t)scan->angles.count * scan->bins,
                              sizeof(float)));
    memset(sums.data, 0, sums.bytes);
    for (int64_t slice = 0; slice < slices; slice++)
        for (int64_t channel = 0; channel < shape.c; channel++)
            add_sinogram(sinogram_in(node, block.data, box, slice, channel), sums.data);
    return sl_center_find(sl_run_host(run), sums.data, scan->bins, &scan->angles, center);
}

/* The sample may not reach the middle rows. */
static SlStatus find_center(SlRun *run, SlCenter *center)
{
    static const double heights[] = {0.5, 0.75, 0.25, 0.9, 0.1};
    bool has_other_rows = is_stack(run->node) && run->node->input->info.shape.y > CENTER_ROWS;
    SL_TRY(find_center_at(run, heights[0], center));
    for (size_t i = 1;
         has_other_rows && center->confidence < SL_SURE_CENTER && i < G_N_ELEMENTS(heights); i++) {
        SlCenter other;
        SL_TRY(find_center_at(run, heights[i], &other));
        *center = other.confidence > center->confidence ? other : *center;
    }
    if (center->confidence < SL_SURE_CENTER)
        sl_findings_add_note(
            run->findings, _("the centre found, %s, is uncertain; check the slice, and set center"),
            sl_number_format(center->position).text);
    return SL_OK;
}

SlStatus sl_scan_fit(SlRun *run)
{
    const SlScan *scan = run->prepared;
    SlCenter *center = run->fit = g_new(SlCenter, 1);
    *center = (SlCenter){.position = scan->center};
    if (isnan(scan->center))
        SL_TRY(find_center(run, center));
    sl_findings_add_value(run->findings, "center", center->position, SL_MERGE_SAME);
    sl_run_hint(run, "center", center->position,
                fmax(round(center->position) - CENTER_SLIDER_REACH, 0),
                fmin(round(center->position) + CENTER_SLIDER_REACH, scan->bins - 1));
    sl_angles_describe(&scan->angles, run);
    if (run->node->input->info.flats)
        sl_findings_add_note(run->findings,
                             _("these are raw counts; put flat-field and minus-log first"));
    return SL_OK;
}

double sl_scan_center(const SlRun *run)
{
    return ((const SlCenter *)run->fit)->position;
}
