#include "core/ops/tomography/beam.h"

#include "core/data/number.h"
#include "core/engine/run.h"
#include "core/io/text/text.h"

/* Degrees from the central ray. No scanner comes near it, and the projector needs less than 45. */
#define MAX_RAY_ANGLE 44

static double unless_auto(double typed, double own)
{
    return isnan(typed) ? own : typed;
}

bool sl_beam_resolve(SlBeam *beam, SlBeamSettings settings, int rows, GError **error)
{
    beam->tilt = unless_auto(settings.tilt, beam->tilt);
    beam->row_offset = unless_auto(settings.center_row - (rows - 1) / 2.0, beam->row_offset);
    double axis = beam->source_axis_mm = unless_auto(settings.source_axis, beam->source_axis_mm);
    double detector = beam->source_detector_mm =
        settings.source_axis == 0 ? 0
                                  : unless_auto(settings.source_detector, beam->source_detector_mm);
    if (axis > 0 && detector == 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("source-detector: a diverging beam needs it beside source-axis"));
    if (axis == 0 && detector > 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("source-axis: a diverging beam needs it beside source-detector"));
    if (detector < axis)
        return sl_fail(error, SL_ERROR_DATA,
                       _("source-detector: %s mm is less than source-axis, %s mm; both count from "
                         "the source"),
                       sl_number_format_digits(detector, 6).text,
                       sl_number_format_digits(axis, 6).text);
    if (isnan(beam->tilt))
        return sl_fail(
            error, SL_ERROR_DATA,
            _("tilt: the scan's file gives a tilted axis, but not to which side; set it"));
    if (rows == 1 && beam->tilt != 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("tilt: a tilted axis needs whole projections, not one row"));
    if (rows == 1 && axis > 0 && fabs(beam->row_offset) > 1)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("center-row: this one row lies %s rows from the one that is level with the "
              "source; keep more rows, or set center-row=0 to take it as a fan beam"),
            sl_number_format(fabs(beam->row_offset)).text);
    beam->row_offset *= rows > 1;
    return true;
}

bool sl_beam_apply(const SlBeam *beam, SlPixelSize pitch, SlScanGeometry *geometry, GError **error)
{
    if (beam->source_axis_mm > 0 && !(pitch.x > 0))
        return sl_fail(error, SL_ERROR_DATA,
                       _("source-axis: a diverging beam needs the pixel size; give it, as in "
                         "--pixel-size 0.2mm"));
    geometry->tilt = beam->tilt;
    geometry->spread = beam->source_axis_mm > 0 ? pitch.x * 1e-3 / beam->source_detector_mm : 0;
    bool is_planar = sl_geometry_is_planar(geometry);
    geometry->center_row = (geometry->rows - 1) / 2.0 + (is_planar ? 0 : beam->row_offset);
    geometry->aspect =
        !is_planar && geometry->rows > 1 && pitch.x > 0 && pitch.y > 0 ? pitch.y / pitch.x : 1;
    return true;
}

bool sl_beam_check_fan(const SlScanGeometry *geometry, GError **error)
{
    double rows = fmax(fabs(geometry->center_row), fabs(geometry->rows - 1 - geometry->center_row));
    double angle =
        atan(geometry->spread * fmax(sl_geometry_reach(geometry), rows * geometry->aspect)) * 180 /
        SL_PI;
    if (angle > MAX_RAY_ANGLE || sl_geometry_max_radius(geometry) <
                                     sl_geometry_radius_of(geometry, sl_geometry_reach(geometry)))
        return sl_fail(error, SL_ERROR_DATA,
                       _("source-detector: the detector's edge would lie %s° from the central ray, "
                         "and the source too near the sample; check the distances, which are in "
                         "mm, and the pixel size"),
                       sl_number_format_digits(angle, 2).text);
    return true;
}

const SlShift *sl_beam_read_shifts(SlNode *node, const char *path, int views, GError **error)
{
    const char *text = sl_node_read_text(node, "shifts", path, error);
    g_autofree char *subject = g_strconcat("shifts: ", path, NULL);
    g_autoptr(SlTable) table = text ? sl_table_parse(text, subject, error) : NULL;
    if (!table)
        return NULL;
    bool is_bare = table->columns == 2 && !*table->names[0];
    int x = is_bare ? 0 : sl_table_find(table, "dx"), y = is_bare ? 1 : sl_table_find(table, "dy");
    if (x < 0 || y < 0) {
        sl_fail(error, SL_ERROR_DATA, _("%s: it needs the columns dx and dy"), subject);
        return NULL;
    }
    if (table->rows != views) {
        sl_fail(error, SL_ERROR_DATA, _("%s: it has %lld rows for %d projections"), subject,
                (long long)table->rows, views);
        return NULL;
    }
    SlShift *shifts = NULL;
    if (SL_ALLOCATE(shifts, views) != SL_OK) {
        sl_fail_for_memory(error);
        return NULL;
    }
    sl_node_keep(node, shifts, g_free);
    for (int view = 0; view < views; view++) {
        shifts[view] = (SlShift){sl_table_row(table, view)[x], sl_table_row(table, view)[y]};
        if (!(hypot(shifts[view].x, shifts[view].y) < (double)SL_MAX_SIDE)) {
            sl_fail(error, SL_ERROR_DATA, _("%s: row %d has no usable shift"), subject, view + 1);
            return NULL;
        }
    }
    return shifts;
}

void sl_beam_describe(SlRun *run, const SlBeam *beam, const SlScanGeometry *geometry,
                      double voxel_um)
{
    const SlAngles *angles = &geometry->angles;
    double voxel_mm = voxel_um * 1e-3, pitch_mm = voxel_mm / sl_beam_scale(beam);
    double covered =
        angles->full_turn.is_closed ? 360 : angles->full_turn.span + angles->full_turn.step;
    if (geometry->spread > 0)
        run->findings->diagnostics.beam = (SlBeamDiagram){
            .source_axis_mm = beam->source_axis_mm,
            .source_detector_mm = beam->source_detector_mm,
            .left_mm = (geometry->center + 0.5) * pitch_mm,
            .right_mm = (geometry->bins - 0.5 - geometry->center) * pitch_mm,
            .radius_mm =
                (geometry->radius > 0 ? geometry->radius : geometry->size / 2.0) * voxel_mm,
            .voxel_mm = voxel_mm,
            .turn = copysign(
                covered, remainder(angles->degrees[angles->count > 1] - angles->degrees[0], 360)),
        };
    /* A power of two, so that the range stays while a slider moves within it. */
    double top = beam->source_axis_mm > 0 ? exp2(ceil(log2(1.25 * beam->source_detector_mm))) : 0;
    sl_run_hint(run, "source-axis", beam->source_axis_mm, 0, top);
    sl_run_hint(run, "source-detector", beam->source_detector_mm, 0, top);
    sl_run_hint(run, "center-row", geometry->center_row, 0, geometry->rows - 1);
    sl_run_hint(run, "tilt", geometry->tilt, 0, 0);
}
