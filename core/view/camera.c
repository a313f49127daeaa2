#include "core/view/camera.h"

#include <math.h>

#define PANE_GAP 2
/* The share of a pane that the longest side takes. */
#define PANE_FILL 0.94

static const SlViewAxes orthogonal_axes[] = {
    [SL_PANE_XY] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
    [SL_PANE_ZY] = {{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}},
    [SL_PANE_XZ] = {{1, 0, 0}, {0, 0, 1}, {0, -1, 0}},
};

SlVolumeSpace sl_volume_space(const SlImageInfo *info)
{
    SlPixelSize size = info->pixel_size;
    return (SlVolumeSpace){{(double)info->shape.x, (double)info->shape.y, (double)info->shape.z},
                           {1, size.x > 0 && size.y > 0 ? size.y / size.x : 1,
                            size.x > 0 && size.z > 0 ? size.z / size.x : 1}};
}

SlVector sl_space_sides(const SlVolumeSpace *space)
{
    return sl_vector_multiply(space->counts, space->voxel);
}

double sl_space_diagonal(const SlVolumeSpace *space)
{
    SlVector sides = sl_space_sides(space);
    return sqrt(sl_vector_dot(sides, sides));
}

static SlVector middle_of(const SlVolumeSpace *space)
{
    return sl_vector_advance((SlVector){-0.5, -0.5, -0.5}, space->counts, 0.5);
}

SlVector sl_space_to_true(const SlVolumeSpace *space, SlVector position)
{
    return sl_vector_multiply(sl_vector_advance(position, middle_of(space), -1), space->voxel);
}

SlVector sl_space_to_voxels(const SlVolumeSpace *space, SlVector position)
{
    return sl_vector_advance(middle_of(space), sl_vector_divide(position, space->voxel), 1);
}

static SlVector keep_within(const SlVolumeSpace *space, SlVector at)
{
    return (SlVector){CLAMP(at.x, 0, space->counts.x - 1), CLAMP(at.y, 0, space->counts.y - 1),
                      CLAMP(at.z, 0, space->counts.z - 1)};
}

SlVector sl_space_snap(const SlVolumeSpace *space, SlVector position)
{
    return keep_within(space, (SlVector){floor(position.x + 0.5), floor(position.y + 0.5),
                                         floor(position.z + 0.5)});
}

SlVector sl_space_crosshair(const SlVolumeSpace *space, const SlVolumeView *view)
{
    return sl_space_snap(space, view->crosshair.is_set ? view->crosshair.at : middle_of(space));
}

SlVector sl_space_focus(const SlVolumeSpace *space, const SlCamera *camera)
{
    return camera->focus.is_set ? keep_within(space, camera->focus.at) : middle_of(space);
}

double sl_camera_zoom(const SlCamera *camera)
{
    return camera->zoom > 0 ? camera->zoom : 1;
}

/* The point nearest to the focus on the pane's plane through `anchor`. */
static SlVector center_of(SlViewAxes axes, SlVector focus, SlVector anchor)
{
    return sl_vector_advance(focus, axes.forward,
                             sl_vector_dot(anchor, axes.forward) -
                                 sl_vector_dot(focus, axes.forward));
}

SlPaneLayout sl_pane_layout(const SlImageInfo *info, const SlVolumeView *view, int width,
                            int height)
{
    SlPaneLayout layout = {sl_volume_space(info), .count = 1};
    const SlVolumeSpace *space = &layout.space;
    SlVector focus = sl_space_to_true(space, sl_space_focus(space, &view->camera));
    double zoom = sl_camera_zoom(&view->camera);
    if (view->mode != SL_MODE_ORTHO) {
        SlViewAxes axes = sl_orientation_axes(view->camera.orientation);
        layout.panes[0] = (SlPane){{0, 0, width, height},
                                   axes,
                                   center_of(axes, focus, (SlVector){0}),
                                   zoom * MIN(width, height) / sl_space_diagonal(space)};
        return layout;
    }
    int across = MAX((width - PANE_GAP) / 2, 0), down = MAX((height - PANE_GAP) / 2, 0);
    SlVector sides = sl_space_sides(space);
    SlVector crosshair = sl_space_to_true(space, sl_space_crosshair(space, view));
    zoom *= PANE_FILL *
            fmin(MAX(across, 1) / fmax(sides.x, sides.z), MAX(down, 1) / fmax(sides.y, sides.z));
    layout.count = SL_MAX_PANES;
    for (int i = 0; i < SL_MAX_PANES; i++) {
        SlViewAxes axes =
            i == SL_PANE_OBLIQUE ? sl_orientation_axes(view->plane) : orthogonal_axes[i];
        layout.panes[i] =
            (SlPane){{i % 2 * (width - across), i / 2 * (height - down), across, down},
                     axes,
                     center_of(axes, focus, crosshair),
                     zoom};
    }
    return layout;
}

int sl_pane_layout_find(const SlPaneLayout *layout, SlPoint point)
{
    cairo_rectangle_int_t last = layout->panes[layout->count - 1].place;
    return layout->count == 1 ? 0 : (point.x >= last.x) + 2 * (point.y >= last.y);
}

static SlPoint middle_of_pane(const SlPane *pane)
{
    return (SlPoint){pane->place.x + pane->place.width / 2.0,
                     pane->place.y + pane->place.height / 2.0};
}

SlPoint sl_pane_project(const SlPane *pane, SlVector position)
{
    SlVector offset = sl_vector_advance(position, pane->center, -1);
    SlPoint middle = middle_of_pane(pane);
    return (SlPoint){middle.x + pane->zoom * sl_vector_dot(offset, pane->axes.right),
                     middle.y + pane->zoom * sl_vector_dot(offset, pane->axes.down)};
}

static SlVector move_on_pane(const SlPane *pane, SlVector from, double right, double down)
{
    return sl_vector_advance(sl_vector_advance(from, pane->axes.right, right / pane->zoom),
                             pane->axes.down, down / pane->zoom);
}

SlVector sl_pane_unproject(const SlPane *pane, SlPoint point)
{
    SlPoint middle = middle_of_pane(pane);
    return move_on_pane(pane, pane->center, point.x - middle.x, point.y - middle.y);
}

bool sl_pane_trace(const SlPane *pane, SlVector normal, SlPoint *direction)
{
    double right = sl_vector_dot(normal, pane->axes.right);
    double down = sl_vector_dot(normal, pane->axes.down), length = hypot(right, down);
    if (length < 1e-3)
        return false;
    *direction = (SlPoint){-down / length, right / length};
    return true;
}

void sl_camera_pan(SlCamera *camera, const SlPaneLayout *layout, int pane, SlPoint shift)
{
    const SlVolumeSpace *space = &layout->space;
    SlVector focus = sl_space_to_true(space, sl_space_focus(space, camera));
    focus = move_on_pane(&layout->panes[pane], focus, -shift.x, -shift.y);
    camera->focus = (SlVolumePoint){true, keep_within(space, sl_space_to_voxels(space, focus))};
}

void sl_camera_zoom_about(SlCamera *camera, const SlPaneLayout *layout, double zoom, SlPoint point)
{
    int pane = sl_pane_layout_find(layout, point);
    SlPoint middle = middle_of_pane(&layout->panes[pane]);
    zoom = CLAMP(zoom, SL_MIN_CAMERA_ZOOM, SL_MAX_CAMERA_ZOOM);
    double share = sl_camera_zoom(camera) / zoom - 1;
    sl_camera_pan(camera, layout, pane,
                  (SlPoint){share * (point.x - middle.x), share * (point.y - middle.y)});
    camera->zoom = zoom;
}
