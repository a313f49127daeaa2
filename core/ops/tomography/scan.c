#include "core/ops/tomography/scan.h"

#include "core/data/number.h"
#include "core/engine/downsampling.h"
#include "core/engine/recipe.h"
#include "core/ops/common/planes.h"
#include "core/ops/tomography/survey.h"
#include "core/ops/tomography/upright.h"

/* Degrees. Up to it, the ramp filter may run along the detector's rows. */
#define MAX_FILTERED_ROLL 1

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
    double reach = sl_geometry_reach(geometry);
    if (geometry->is_offset)
        geometry->radius = MIN(geometry->radius, (int)ceil(reach));
    if (!sl_geometry_is_planar(geometry))
        geometry->radius =
            CLAMP((int)sl_geometry_radius_of(geometry, geometry->is_offset ? reach : bins - reach),
                  1, geometry->radius);
}

static bool place_beam(SlNode *node, SlScanSettings settings, SlScan *scan, GError **error)
{
    SlScanGeometry *geometry = &scan->geometry;
    const SlImageInfo *input = &node->input->info;
    scan->beam = input->beam;
    geometry->center = (geometry->bins - 1) / 2.0;
    if (!sl_beam_resolve(&scan->beam, settings.beam, geometry->rows, error) ||
        !sl_beam_apply(&scan->beam, input->pixel_size, geometry, error) ||
        !sl_beam_check_fan(geometry, error))
        return false;
    if (*settings.shifts && !is_stack(node))
        return sl_fail(error, SL_ERROR_DATA, _("shifts: they need whole projections, not one row"));
    if (*settings.shifts)
        scan->beam.shifts = sl_beam_read_shifts(node, settings.shifts, (int)input->shape.z, error);
    geometry->shifts = is_stack(node) ? scan->beam.shifts : NULL;
    return !*settings.shifts || geometry->shifts;
}

static bool understand(SlNode *node, SlScanSettings settings, SlScan *scan, GError **error)
{
    SlScanGeometry *geometry = &scan->geometry;
    if (settings.center < 0 || settings.center > geometry->bins - 1)
        return sl_fail(error, SL_ERROR_DATA,
                       _("center: %s is off the detector, which runs from 0 to %d"),
                       sl_number_format(settings.center).text, geometry->bins - 1);
    if (!place_beam(node, settings, scan, error))
        return false;
    geometry->center = settings.center;
    geometry->roll = geometry->rows > 1 ? settings.roll : 0;
    scan->is_reversed = settings.beam.direction == SL_DIRECTION_REVERSED;
    if (!sl_survey_angles(node, settings.angles, geometry, error) ||
        (!settings.is_linear && !refuse_counts(node, error)) ||
        (settings.beam.direction == SL_DIRECTION_AUTO &&
         !sl_survey_direction(node, geometry, &scan->is_reversed, error)) ||
        (scan->is_reversed && !sl_angles_reverse(node, &geometry->angles, error)) ||
        !sl_survey_axis(node, geometry, &scan->is_center_doubtful, error) ||
        !sl_beam_check_fan(geometry, error))
        return false;
    scan->roll = geometry->roll;
    choose_size(geometry, settings.width);
    return true;
}

/* The weights of an offset detector need the axis in the same column in every row and view. */
static bool needs_upright_views(const SlScanGeometry *geometry, SlScanSettings settings)
{
    return !settings.takes_any_pose || sl_geometry_is_planar(geometry) || geometry->is_offset ||
           fabs(geometry->roll) > MAX_FILTERED_ROLL;
}

static bool thin_shifts(SlNode *node, const SlScanGeometry *full, SlScanGeometry *geometry,
                        GError **error)
{
    SlShift *shifts = NULL;
    if (SL_ALLOCATE(shifts, geometry->angles.count) != SL_OK)
        return sl_fail_for_memory(error);
    for (int i = 0; i < geometry->angles.count; i++) {
        shifts[i] =
            full->shifts[sl_downsampled_start(i, geometry->angles.count, full->angles.count)];
        shifts[i].x *= (double)geometry->bins / full->bins;
    }
    geometry->shifts = sl_node_keep(node, shifts, g_free);
    return true;
}

static bool shrink_for_preview(SlNode *node, SlScan *scan, GError **error)
{
    SlScanGeometry *geometry = &scan->geometry;
    const SlScan *original = node->original->prepared;
    const SlScanGeometry *full = &original->geometry;
    double scale = (double)geometry->bins / full->bins;
    scan->beam = original->beam;
    geometry->center = (full->center + 0.5) * scale - 0.5;
    geometry->center_row = full->center_row;
    geometry->roll = full->roll;
    geometry->tilt = full->tilt;
    geometry->spread = full->spread / scale;
    geometry->aspect = full->aspect * scale;
    geometry->size = geometry->bins + 2 * (int)lround((full->size - full->bins) * scale / 2);
    geometry->radius = CLAMP((int)ceil(full->radius * scale), 1, MAX(geometry->size / 2, 1));
    geometry->is_offset = full->is_offset;
    SlShape shape = node->input->info.shape;
    return sl_angles_thin(node, &full->angles, (int)(is_stack(node) ? shape.z : shape.y),
                          &geometry->angles, error) &&
           (!full->shifts || thin_shifts(node, full, geometry, error));
}

static bool find_seen_radii(SlNode *node, const SlScanGeometry *geometry, GError **error)
{
    int *radii = NULL;
    if (SL_ALLOCATE(radii, geometry->rows) != SL_OK)
        return sl_fail_for_memory(error);
    sl_geometry_seen_radii(geometry, radii);
    node->slice_radii = sl_node_keep(node, radii, g_free);
    return true;
}

static SlScan *new_scan(SlNode *node)
{
    SlShape shape = node->input->info.shape;
    SlScan *scan = sl_node_allocate(node, 1, sizeof *scan);
    scan->geometry.bins = (int)shape.x;
    scan->geometry.rows = is_stack(node) ? (int)shape.y : 1;
    scan->geometry.path_length = sl_path_length(node);
    return scan;
}

const SlScan *sl_scan_survey(SlNode *node, GError **error)
{
    SlScan *scan = new_scan(node);
    SlScanSettings unset = {"auto", "", NAN, NAN, .is_linear = true, .beam = {NAN, NAN, NAN, NAN}};
    return understand(node, unset, scan, error) ? scan : NULL;
}

/* The centre and the roll are found anew, so that dragging them repeats no fit. What counts in
 * pixels does not carry back over a step that moves them. */
const SlNode *sl_scan_reconstruct_ahead(SlNode *node, const SlOp *op, const SlNode *projections,
                                        GError **error)
{
    static const char *const keys[] = {"angles", "direction", "source-axis", "source-detector",
                                       "tilt",   "signal",    "center-row",  "shifts"};
    size_t count = G_N_ELEMENTS(keys);
    const SlStep *later = NULL;
    for (int ahead = 1; (later = sl_node_later_step(node, ahead)); ahead++) {
        if (!later->is_bypassed && later->op->fit == sl_scan_report)
            break;
        count = later->op->follow && !later->is_bypassed ? G_N_ELEMENTS(keys) - 2 : count;
    }
    SlRecipe *own = sl_node_keep(node, sl_recipe_new(), (GDestroyNotify)sl_recipe_unref);
    SlStep *step = sl_recipe_insert(own, 0, op, NULL);
    for (size_t i = 0; later && i < count; i++) {
        g_autofree char *text =
            sl_param_format(sl_op_find_param(later->op, keys[i], NULL), later->params);
        sl_step_set(step, keys[i], text, NULL);
    }
    SlNode *slices = sl_node_new_helper(node, op, step->params, projections);
    return sl_node_prepare_helper(slices, error) ? slices : NULL;
}

SlScan *sl_scan_prepare(SlNode *node, SlScanSettings settings, GError **error)
{
    SlImageInfo input = node->input->info;
    SlScan *scan = new_scan(node);
    SlScanGeometry *geometry = &scan->geometry;
    node->prepared = scan;
    if (node->original ? !shrink_for_preview(node, scan, error)
                       : !understand(node, settings, scan, error))
        return NULL;
    if (sl_geometry_view_rows(geometry) > 1 && !find_seen_radii(node, geometry, error))
        return NULL;
    if (needs_upright_views(geometry, settings)) {
        node->input = sl_turn_upright(node->input, geometry);
        geometry->roll = 0;
        geometry->shifts = NULL;
    }
    double scale = sl_beam_scale(&scan->beam);
    geometry->path_length *= scale;

    sl_node_set_grid(node, geometry->size, geometry->size);
    sl_node_forget_range(node);
    node->info.kind = SL_KIND_VOLUME;
    node->info.shape.z = geometry->rows;
    node->info.pixel_size = (SlPixelSize){scale * input.pixel_size.x, scale * input.pixel_size.x,
                                          is_stack(node) ? scale * input.pixel_size.y : 0};
    node->info.disc_radius = geometry->radius;
    if (comes_through(node, &sl_op_minus_log))
        node->info.unit = input.pixel_size.x > 0 ? "1/cm" : "1/px";
    return scan;
}

SlRegion sl_scan_region(const SlNode *node, SlBox wanted, SlSpan rows)
{
    SlBox input = sl_box_whole(node->input->info.shape, wanted.t);
    if (is_stack(node))
        input.y = rows;
    SlBox output = {wanted.t, wanted.z, {0, node->info.shape.y}};
    return (SlRegion){input, output, output};
}

SlSinogram sl_scan_sinogram(const SlRun *run, int64_t slice, int64_t channel)
{
    const SlScanGeometry *geometry = &((const SlScan *)run->prepared)->geometry;
    int64_t plane = run->region.input.y.count * geometry->bins;
    return (SlSinogram){(float *)run->input + channel * plane + slice * geometry->bins,
                        geometry->bins * sl_geometry_view_rows(geometry), geometry->angles.count,
                        is_stack(run->node) ? run->node->info.shape.c * plane : geometry->bins};
}

/* Each line through the slice is measured only within a half turn and the fan. */
static void note_missing_angles(SlRun *run, const SlScanGeometry *geometry)
{
    const SlArc *arc = &geometry->angles.full_turn;
    double needed = 180 + 2 * asin(geometry->radius * geometry->spread) * 180 / SL_PI;
    if (geometry->spread > 0 && !arc->is_closed && arc->span + 2 * arc->step < needed)
        sl_findings_add_note(
            run->findings,
            _("the angles cover %s°, and this fan needs %s° to see its rim from all sides"),
            sl_number_format_digits(arc->span + arc->step, 4).text,
            sl_number_format_digits(needed, 3).text);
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
    if (geometry->spread > 0 || scan->is_reversed)
        sl_findings_add_value(run->findings, "direction", scan->is_reversed ? -1 : 1,
                              SL_MERGE_SAME);
    sl_beam_describe(run, &scan->beam, geometry, run->node->info.pixel_size.x);
    note_missing_angles(run, geometry);
    if (scan->is_center_doubtful)
        sl_findings_add_note(
            run->findings, _("the centre found, %s, is uncertain; check the slice, and set center"),
            sl_number_format(geometry->center).text);
    sl_angles_describe(&geometry->angles, run);
    return SL_OK;
}
