#include "core/ops/tomography/geometry.h"

/* The corners of the polygon that stands for a disc. */
#define CORNERS 16

/* Unit vectors of a view in the volume's x, y and z, where a step of z is as long as the others. */
typedef struct {
    double across[3], down[3], forward[3];
} Frame;

static SlDirection direction_of(double degrees)
{
    return (SlDirection){cos(degrees * SL_PI / 180), sin(degrees * SL_PI / 180)};
}

/* The tilt turns the beam and the axis about the line across them, and the roll turns the detector
 * about the beam. */
static Frame frame_of(const SlScanGeometry *geometry, SlDirection turn)
{
    SlDirection tilt = direction_of(geometry->tilt), roll = direction_of(geometry->roll);
    const double across[] = {turn.cosine, -turn.sine, 0}, along[] = {-turn.sine, -turn.cosine, 0};
    Frame frame;
    for (int i = 0; i < 3; i++) {
        double axis = i == 2 ? -1 : 0, up = tilt.sine * along[i] + tilt.cosine * axis;
        frame.forward[i] = tilt.cosine * along[i] - tilt.sine * axis;
        frame.across[i] = roll.cosine * across[i] + roll.sine * up;
        frame.down[i] = roll.sine * across[i] - roll.cosine * up;
    }
    return frame;
}

static SlViewMatrix matrix_of(const SlScanGeometry *geometry, const Frame *frame, SlPoint center)
{
    SlViewMatrix view = {{{0, 0, 0, center.x}, {0, 0, 0, center.y}, {0, 0, 0, 1}}};
    for (int i = 0; i < 3; i++) {
        double step = i == 2 ? geometry->aspect : 1;
        view.m[2][i] = step * geometry->spread * frame->forward[i];
        view.m[0][i] = step * frame->across[i] + center.x * view.m[2][i];
        view.m[1][i] = step / geometry->aspect * frame->down[i] + center.y * view.m[2][i];
    }
    return view;
}

SlViewMatrix sl_geometry_matrix(const SlScanGeometry *geometry, SlDirection direction)
{
    Frame frame = frame_of(geometry, direction);
    return matrix_of(geometry, &frame, (SlPoint){geometry->center, geometry->center_row});
}

SlConeView sl_geometry_view(const SlScanGeometry *geometry, int view, int first_bin)
{
    SlShift shift = geometry->shifts ? geometry->shifts[view] : (SlShift){0};
    SlPoint center = {geometry->center + shift.x - first_bin, geometry->center_row + shift.y};
    Frame frame = frame_of(geometry, geometry->angles.directions[view]);
    SlViewMatrix matrix = matrix_of(geometry, &frame, center);
    SlConeView pose = {.center = (float)center.x, .center_row = (float)center.y};
    for (int i = 0; i < 3; i++) {
        double step = i == 2 ? geometry->aspect : 1;
        pose.across[i] = (float)(frame.across[i] / step);
        pose.down[i] = (float)(frame.down[i] * geometry->aspect / step);
        pose.forward[i] = (float)(frame.forward[i] / step);
        for (int j = 0; j < 4; j++)
            pose.matrix.m[i][j] = (float)matrix.m[i][j];
    }
    return pose;
}

SlConePose sl_geometry_pose(const SlScanGeometry *geometry)
{
    return geometry->tilt != 0   ? SL_POSE_TILTED
           : geometry->roll != 0 ? SL_POSE_ROLLED
                                 : SL_POSE_UPRIGHT;
}

static double apply_row(const SlViewMatrix *view, int i, double x, double y, double z)
{
    return view->m[i][0] * x + view->m[i][1] * y + view->m[i][2] * z + view->m[i][3];
}

SlPoint sl_view_project(const SlViewMatrix *view, double x, double y, double z)
{
    double w = apply_row(view, 2, x, y, z);
    return (SlPoint){apply_row(view, 0, x, y, z) / w, apply_row(view, 1, x, y, z) / w};
}

double sl_geometry_reach(const SlScanGeometry *geometry)
{
    return fmax(geometry->center, geometry->bins - 1 - geometry->center) + 0.5;
}

double sl_geometry_radius_of(const SlScanGeometry *geometry, double bins)
{
    return bins / hypot(1, bins * geometry->spread);
}

double sl_geometry_shadow_of(const SlScanGeometry *geometry, double radius)
{
    return radius / sqrt(1 - pow(radius * geometry->spread, 2));
}

/* A voxel at the top or the bottom of a tilted volume is nearer still. */
double sl_geometry_max_radius(const SlScanGeometry *geometry)
{
    if (geometry->spread == 0)
        return INFINITY;
    double height =
        geometry->aspect * (geometry->margin + fmax(fabs(geometry->center_row),
                                                    fabs(geometry->rows - geometry->center_row)));
    return (1 - SL_MIN_DEPTH) / geometry->spread - 3 -
           height * fabs(direction_of(geometry->tilt).sine);
}

/* The least and the greatest shift along y. */
static SlPoint range_of_shifts(const SlScanGeometry *geometry)
{
    SlPoint range = {0, 0};
    for (int view = 0; geometry->shifts && view < geometry->angles.count; view++)
        range = (SlPoint){fmin(range.x, geometry->shifts[view].y),
                          fmax(range.y, geometry->shifts[view].y)};
    return range;
}

/* The slab is a cylinder about the axis, so one view stands for all. */
SlSpan sl_geometry_rows(const SlScanGeometry *geometry, SlSpan slices, double radius)
{
    SlViewMatrix view = sl_geometry_matrix(geometry, (SlDirection){1, 0});
    double first = INFINITY, last = -INFINITY, outer = radius / cos(SL_PI / CORNERS);
    for (int i = 0; i < 2 * CORNERS; i++) {
        SlDirection corner = direction_of((i % CORNERS + 0.5) * 360 / CORNERS);
        double z =
            (double)(i < CORNERS ? slices.start : sl_span_end(slices) - 1) - geometry->center_row;
        double row = sl_view_project(&view, outer * corner.cosine, outer * corner.sine, z).y;
        first = fmin(first, row);
        last = fmax(last, row);
    }
    SlPoint shifts = range_of_shifts(geometry);
    int64_t start = (int64_t)CLAMP(floor(first + shifts.x), 0, geometry->rows - 1);
    return (SlSpan){start,
                    (int64_t)CLAMP(ceil(last + shifts.y), 0, geometry->rows - 1) - start + 1};
}

/* An edge of the detector and the source span a plane, whose distance from the axis is the radius.
 */
void sl_geometry_seen_radii(const SlScanGeometry *geometry, int *radii)
{
    SlViewMatrix view = sl_geometry_matrix(geometry, (SlDirection){1, 0});
    SlPoint shifts = range_of_shifts(geometry);
    for (int side = 0; side < 2; side++) {
        double edge = side ? geometry->rows - 0.5 - shifts.y : -0.5 - shifts.x, plane[4];
        for (int i = 0; i < 4; i++)
            plane[i] = (side ? -1 : 1) * (view.m[1][i] - edge * view.m[2][i]);
        double slope = hypot(plane[0], plane[1]);
        for (int slice = 0; slice < geometry->rows; slice++) {
            double room = plane[2] * (slice - geometry->center_row) + plane[3];
            radii[slice] =
                room > 0 ? (int)fmin(side ? radii[slice] : geometry->radius, room / slope) : 0;
        }
    }
}

int sl_geometry_margin(const SlScanGeometry *geometry)
{
    if (sl_geometry_view_rows(geometry) == 1)
        return 0;
    SlDirection tilt = direction_of(fabs(geometry->tilt));
    double rows = fmax(fabs(geometry->center_row), fabs(geometry->rows - 1 - geometry->center_row));
    double slope =
        geometry->spread * rows * geometry->aspect; /* of the outermost rays to the beam */
    double level = fmax(tilt.cosine - slope * tilt.sine, 0.25);
    double height =
        (rows + geometry->radius / geometry->aspect * (tilt.sine + slope * tilt.cosine)) / level;
    return (int)ceil(height - rows);
}

double sl_path_length(const SlNode *node)
{
    const SlImageInfo *full = &(node->original ? node->original : node)->input->info;
    double widening = (double)full->shape.x / (double)node->input->info.shape.x;
    return widening * (full->pixel_size.x > 0 ? full->pixel_size.x * 1e-4 : 1);
}
