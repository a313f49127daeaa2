/* Where a volume lies in a picture. True positions count from the volume's middle, and their unit
 * is the width of a voxel. */
#pragma once

#include "core/data/info.h"
#include "core/engine/param.h"
#include "core/view/volume-view.h"

#include <cairo.h>

typedef struct {
    SlVector counts; /* of voxels */
    SlVector voxel;  /* its true sides; where one is not known it is the width */
} SlVolumeSpace;

SlVolumeSpace sl_volume_space(const SlImageInfo *info);
SlVector sl_space_sides(const SlVolumeSpace *space);
double sl_space_diagonal(const SlVolumeSpace *space);

/* Between positions in voxels and true ones. */
SlVector sl_space_to_true(const SlVolumeSpace *space, SlVector position);
SlVector sl_space_to_voxels(const SlVolumeSpace *space, SlVector position);

/* The nearest voxel of the volume. */
SlVector sl_space_snap(const SlVolumeSpace *space, SlVector position);

/* In voxels, and within the volume. */
SlVector sl_space_crosshair(const SlVolumeSpace *space, const SlVolumeView *view);
SlVector sl_space_focus(const SlVolumeSpace *space, const SlCamera *camera);

/* A part of the picture with a direction of its own. */
typedef struct {
    cairo_rectangle_int_t place;
    SlViewAxes axes;
    SlVector center; /* the true position in its middle; on the plane, if it shows one */
    double zoom;     /* pixels in a unit */
} SlPane;

/* The panes of SL_MODE_ORTHO, row by row. The other modes have one. */
enum {
    SL_PANE_XY,
    SL_PANE_ZY,
    SL_PANE_XZ,
    SL_PANE_OBLIQUE,
    SL_MAX_PANES
};

typedef struct {
    SlVolumeSpace space;
    SlPane panes[SL_MAX_PANES];
    int count;
} SlPaneLayout;

SlPaneLayout sl_pane_layout(const SlImageInfo *info, const SlVolumeView *view, int width,
                            int height);

/* Points count from the picture's top left corner. Any point has a pane. */
int sl_pane_layout_find(const SlPaneLayout *layout, SlPoint point);
SlPoint sl_pane_project(const SlPane *pane, SlVector position);
SlVector sl_pane_unproject(const SlPane *pane, SlPoint point);

/* The direction on a pane of the line where a plane with this normal cuts it. False if the two are
 * parallel. */
bool sl_pane_trace(const SlPane *pane, SlVector normal, SlPoint *direction);

double sl_camera_zoom(const SlCamera *camera);

/* The picture in the pane follows by so many pixels. */
void sl_camera_pan(SlCamera *camera, const SlPaneLayout *layout, int pane, SlPoint shift);

/* What lies under the point stays there. */
void sl_camera_zoom_about(SlCamera *camera, const SlPaneLayout *layout, double zoom, SlPoint point);
