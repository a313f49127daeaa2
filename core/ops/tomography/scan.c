#include "core/ops/tomography/scan.h"

#include "core/data/number.h"
#include "core/ops/common/planes.h"
#include "core/ops/tomography/survey.h"
#include "core/ops/tomography/upright.h"

extern const SlOp sl_op_minus_log, sl_op_radon;

static bool is_stack(const SlNode *node)
{
    return node->input->info.shape.z > 1;
}

static bool comes_through(const SlNode *node, const SlOp *op)
{
    for (node = node->input; node && node->op; node = node->input)
        if (node->op == op || node->op == &sl_op_radon)
            return node->op == op;
    return false;
}

static bool refuse_counts(SlNode *node, GError **error)
{
    if (node->input->info.flats)
        return sl_fail(error, SL_ERROR_DATA,
                       _("these are raw counts; put flat-field and minus-log first, or set "
                         "signal=linear"));
    bool is_counts = false;
    if (!comes_through(node, &sl_op_minus_log) && !comes_through(node, &sl_op_radon) &&
        !sl_survey_counts(node, &is_counts, error))
        return false;
    return !is_counts ||
           sl_fail(error, SL_ERROR_DATA,
                   _("the air is brighter than the sample, so these are counts or transmission; "
                     "put minus-log first, or set signal=linear"));
}

/* The slice grows in steps, so that it keeps its size while the centre is dragged. */
static void choose_size(SlScanGeometry *geometry, SlSliceWidth width)
{
    int bins = geometry->bins, step = MAX(bins / 8, 1);
    double offset = fabs(geometry->center - (bins - 1) / 2.0);
    bool is_full_turn = geometry->angles.full_turn.is_closed;
    geometry->size = width == SL_WIDTH_DOUBLE ? 2 * bins : bins;
    if (width == SL_WIDTH_AUTO && is_full_turn && offset > fmax(2, bins / 20.0))
        geometry->size =
            offset > bins / 4.0 ? 2 * bins : bins + 2 * step * (int)ceil(offset / step);
    geometry->is_offset = is_full_turn && geometry->size > bins;
    geometry->radius = MAX(geometry->size / 2, 1);
    if (geometry->is_offset)
        geometry->radius = MIN(geometry->radius, (int)ceil(sl_geometry_reach(geometry)));
}

static bool understand(SlNode *node, SlScanSettings settings, SlScan *scan, GError **error)
{
    SlScanGeometry *geometry = &scan->geometry;
    if (settings.center < 0 || settings.center > geometry->bins - 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("center: %s is off the detector, which runs from 0 to %d"),
                       sl_number_format(settings.center).text, geometry->bins - 1);
    SlAxis axis = {settings.center, geometry->rows > 1 ? settings.roll : 0, false};
    if (!sl_survey_angles(node, settings.angles, &geometry->angles, error) ||
        (!settings.is_linear && !refuse_counts(node, error)) ||
        !sl_survey_axis(node, &geometry->angles, &axis, error))
        return false;
    geometry->center = axis.center;
    scan->roll = axis.roll;
    scan->is_center_doubtful = axis.is_doubtful;
    choose_size(geometry, settings.width);
    if (axis.roll != 0)
        node->input = sl_turn_upright(node->input, axis.center, axis.roll);
    return true;
}

static bool shrink_for_preview(SlNode *node, SlScanGeometry *geometry, GError **error)
{
    const SlScanGeometry *full = &((const SlScan *)node->original->prepared)->geometry;
    double scale = (double)geometry->bins / full->bins;
    geometry->center = (full->center + 0.5) * scale - 0.5;
    geometry->size = geometry->bins + 2 * (int)lround((full->size - full->bins) * scale / 2);
    geometry->radius = CLAMP((int)ceil(full->radius * scale), 1, MAX(geometry->size / 2, 1));
    geometry->is_offset = full->is_offset;
    SlShape shape = node->input->info.shape;
    return sl_angles_thin(node, &full->angles, (int)(is_stack(node) ? shape.z : shape.y),
                          &geometry->angles, error);
}

SlScan *sl_scan_prepare(SlNode *node, SlScanSettings settings, GError **error)
{
    SlImageInfo input = node->input->info;
    SlScan *scan = sl_node_allocate(node, 1, sizeof *scan);
    SlScanGeometry *geometry = &scan->geometry;
    node->prepared = scan;
    geometry->bins = (int)input.shape.x;
    geometry->rows = is_stack(node) ? (int)input.shape.y : 1;
    geometry->path_length = sl_path_length(node);
    if (node->original ? !shrink_for_preview(node, geometry, error)
                       : !understand(node, settings, scan, error))
        return NULL;

    sl_node_set_grid(node, geometry->size, geometry->size);
    sl_node_forget_range(node);
    node->info.kind = SL_KIND_VOLUME;
    node->info.shape.z = geometry->rows;
    node->info.pixel_size = (SlPixelSize){input.pixel_size.x, input.pixel_size.x,
                                          is_stack(node) ? input.pixel_size.y : 0};
    node->info.disc_radius = geometry->radius;
    if (comes_through(node, &sl_op_minus_log))
        node->info.unit = input.pixel_size.x > 0 ? "1/cm" : "1/px";
    return scan;
}

SlRegion sl_scan_region(const SlNode *node, SlBox wanted)
{
    SlBox input = sl_box_whole(node->input->info.shape, wanted.t);
    if (is_stack(node))
        input.y = sl_geometry_rows(&((const SlScan *)node->prepared)->geometry, wanted.z);
    SlBox output = {wanted.t, wanted.z, {0, node->info.shape.y}};
    return (SlRegion){input, output, output};
}

SlSinogram sl_scan_sinogram(const SlRun *run, int64_t slice, int64_t channel)
{
    const SlScanGeometry *geometry = &((const SlScan *)run->prepared)->geometry;
    int64_t plane = run->region.input.y.count * geometry->bins;
    return (SlSinogram){(float *)run->input + channel * plane + slice * geometry->bins,
                        geometry->bins, geometry->angles.count,
                        is_stack(run->node) ? run->node->info.shape.c * plane : geometry->bins};
}

SlStatus sl_scan_report(SlRun *run)
{
    const SlScan *scan = run->prepared;
    const SlScanGeometry *geometry = &scan->geometry;
    sl_findings_add_value(run->findings, "center", geometry->center, SL_MERGE_SAME);
    sl_run_hint(run, "center", geometry->center, 0, geometry->bins - 1);
    if (geometry->rows > 1)
        sl_findings_add_value(run->findings, "roll", scan->roll, SL_MERGE_SAME);
    double reach = fmax(3, ceil(1.5 * fabs(scan->roll)));
    sl_run_hint(run, "roll", scan->roll, -reach, reach);
    if (scan->is_center_doubtful)
        sl_findings_add_note(
            run->findings, _("the centre found, %s, is uncertain; check the slice, and set center"),
            sl_number_format(geometry->center).text);
    sl_angles_describe(&geometry->angles, run);
    return SL_OK;
}
