/* The picture that a view stands for: which pixels, and how they are coloured. */
#pragma once

#include "core/engine/run.h"
#include "core/view/view.h"

/* So many voxels along each axis make one of a smaller copy. */
typedef struct {
    int x, y, z;
} SlShrinkage;

/* Of a scene that shows a whole volume. Its block holds that, or the smaller copy. */
typedef struct {
    SlShrinkage reduction;
    SlShape shape;  /* of the block */
    int64_t filled; /* its slices that have arrived */
    SlBlock survey;

    /* For the painter's caller to set, and to read. */
    int coarseness; /* above 1: one ray serves so many pixels a side */
    bool is_antialiased;
    double us_per_pixel; /* that the rays took */
} SlVolume;

typedef struct {
    const SlNode *node; /* only valid as long as its plan */
    SlKey key;
    SlBox box;
    SlImageInfo info;            /* as shown: a sinogram's rows are the angles */
    SlView view;                 /* resolved */
    uint32_t channel_color;      /* of the channel in view, in a composite */
    SlBlock block;               /* the box's pixels, once they are there */
    SlBlock valid;               /* the same box of the valid region, where it is to be marked */
    bool has_extremes, is_empty; /* an empty scene has no finite value */
    SlRange extremes, patches;   /* the second leaves out lone pixels */
    SlVolume volume;

    /* Likewise only valid as long as the plan. */
    const SlNode *subtracted; /* for a difference; else NULL */
    SlEvaluation *evaluation; /* that loaded it; else NULL */
} SlScene;

/* Its mode is SL_MODE_SLICE unless the image is a volume. */
SlScene sl_scene_choose(const SlNode *viewed, SlView view);

static inline bool sl_scene_is_volume(const SlScene *scene)
{
    return scene->view.volume.mode != SL_MODE_SLICE;
}

/* Whether another mode could be chosen. */
bool sl_scene_could_be_volume(const SlScene *scene);

/* The same view of a result that the scene's is computed from, with its own range and look. */
SlScene sl_scene_choose_upstream(const SlScene *scene, const SlNode *upstream);

/* What the scene is compared with, at the same slice. */
SlScene sl_scene_choose_reference(const SlScene *scene, const SlNode *viewed);

/* The picture in which the scene's labels or mask were found. Its node is NULL if there is none. */
SlScene sl_scene_choose_backdrop(const SlScene *scene);

/* Computes the scene's pixels. */
SlStatus sl_scene_load(SlScene *scene, SlEvaluation *evaluation);

/* In its place, for a cut across the slices of a whole result that is still being written. */
SlStatus sl_scene_cut_volume(SlScene *scene, const float *volume, SlDevice *device);

/* And those of its valid region, so that what lies outside is hatched. */
SlStatus sl_scene_load_valid(SlScene *scene);

void sl_scene_clear(SlScene *scene);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlScene, sl_scene_clear)

/* The slice of `viewed` that goes with the scene. */
SlBox sl_scene_viewed_box(const SlScene *scene, const SlNode *viewed);

/* The projections that the node is, or that it was reconstructed from; or NULL. */
const SlNode *sl_find_scan(const SlNode *node);

/* The planes in view follow one another from here. */
const void *sl_scene_planes(const SlScene *scene);
int sl_scene_plane_count(const SlScene *scene);

/* Finds the extremes, and the range where the view leaves it open. */
SlStatus sl_scene_resolve_range(SlScene *scene);

/* Fills the viewport's pixels, and resolves the view's range. */
SlStatus sl_scene_paint(SlScene *scene, const SlViewport *viewport, uint32_t *pixels);

/* The same into a new surface, after resolving the viewport. That of a volume then has the
 * surface itself for its image. */
SlStatus sl_scene_paint_surface(SlScene *scene, SlViewport *viewport, cairo_surface_t **surface);

/* For SlViewport: a cut across the slices keeps the proportions of its voxels. */
double sl_scene_stretch(const SlScene *scene);

/* Those of the viewed step's overlays that lie on the scene's pixels. `findings` may be NULL. */
GArray *sl_scene_overlays(const SlScene *scene, const SlNode *viewed, const SlFindings *findings);
