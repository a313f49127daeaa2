/* A scene of a whole volume. The functions of scene.h come here for it. */
#pragma once

#include "core/view/scene.h"
#include "kernels/render/bricks.h"
#include "kernels/runtime/voxels.h"

/* Is given the volume as far as it has been filled in. That may be of an earlier step. */
typedef struct {
    SlStatus (*show)(SlScene *partial, void *data);
    void *data;
} SlVolumeWatcher;

/* Gives the scene its voxels and their survey. `watcher` may be NULL. */
SlStatus sl_volume_load(SlScene *scene, SlEvaluation *evaluation, const SlVolumeWatcher *watcher);

/* In its place, for a whole result that its step is still refining. One that is too large to draw
 * leaves the scene without voxels. */
SlStatus sl_volume_borrow(SlScene *scene, SlEvaluation *evaluation, SlBlock voxels);

/* Finds the bricks, the extremes and the sample of the channels in view. */
SlStatus sl_volume_survey(SlScene *scene);

/* The channels that are drawn, each by rays of its own. */
SlSpan sl_volume_channels(const SlScene *scene);

/* The rest need the survey. */
SlVoxelGrid sl_volume_grid(const SlScene *scene, int64_t channel);
const SlBrick *sl_volume_bricks(const SlScene *scene, int64_t channel);
void sl_volume_get_extremes(SlScene *scene);

/* Voxels spread evenly through the volume, for histograms. `plane` is as in SlHistogram. */
SlVoxels sl_volume_sample(const SlScene *scene, int plane);

/* Resolves the view's range, level and opacity, and fills the pixels. */
SlStatus sl_volume_paint(SlScene *scene, int width, int height, uint32_t *pixels);

/* Of orthogonal slices: the colours of the labels or the mask, and 0 elsewhere. */
SlStatus sl_volume_paint_objects(const SlScene *scene, int width, int height, uint32_t *objects);

/* What the picture of that size shows at a pixel: false if nothing, and else the voxel and its
 * value in the channel in view. It needs no plan, but the view as resolved. */
bool sl_volume_pick(const SlScene *scene, int width, int height, SlPoint pixel, SlVector *voxel,
                    double *value);
