/* Which picture to show, and how. The window and exported figures share it. */
#pragma once

#include "core/view/style.h"
#include "core/view/viewport.h"
#include "core/view/volume-view.h"

/* In place of a slice's index. */
#define SL_MIDDLE_SLICE (-1)

/* In place of the step that another is compared with: whichever result that one reads. */
#define SL_STEP_BEFORE (-2)

typedef enum {
    /* The picture if the step draws on it and overlays are on; the sinogram if one projection of
     * the result would take the whole scan; else the result. */
    SL_SHOW_AUTO,
    SL_SHOW_RESULT,  /* the step's own image */
    SL_SHOW_PICTURE, /* the earliest image on the same pixels as the step's input */
    /* These show the scan that the step is, or that it was reconstructed from. */
    SL_SHOW_PROJECTION, /* z is the angle; from before any step that takes whole sinograms */
    SL_SHOW_SINOGRAM,   /* z is the detector row */
    SL_SHOW_INPUT,      /* for frames only: the result that the step reads; the step does not run */
} SlShow;

typedef enum {
    SL_PLANE_XY,
    SL_PLANE_XZ, /* z runs down, and the view's z chooses the row */
    SL_PLANE_YZ, /* z runs down, and the view's z chooses the column */
} SlPlane;

typedef enum {
    SL_COMPARE_OFF,
    SL_COMPARE_WIPE,
    SL_COMPARE_SIDE_BY_SIDE,
    SL_COMPARE_DIFFERENCE, /* the step minus the reference */
} SlCompare;

/* NULL-terminated, in the order of their enumerations. */
extern const char *const sl_show_names[];
extern const char *const sl_plane_names[];
extern const char *const sl_compare_names[];

typedef struct {
    int64_t z, depth;
} SlSliceChoice;

/* What is computed: which result, and which of its pixels. */
typedef struct {
    int step; /* an index into the recipe, or SL_STEP_INPUT */
    SlShow show;
    SlPlane plane;
    int64_t t, z, channel; /* clamped to the image; colour images show all channels */
    /* A projection's index is no slice's index. So with a depth above 0, z holds only for stacks
     * of that depth, `other` for those of its own, and all others show their middle slice. */
    int64_t depth;
    SlSliceChoice other;
    bool is_composite; /* all channels add up, each in a colour of its own */
    bool overlays;     /* with SL_SHOW_AUTO, this also chooses the image under them */
    SlCompare compare;
    int reference; /* a step, SL_STEP_INPUT or SL_STEP_BEFORE */
} SlContent;

#define SL_MAX_PROFILE_WIDTH 999

/* The panes that are open beside the picture. */
typedef struct {
    bool has_profile;
    double profile[4]; /* x and y of the line's start, and of its end */
    int profile_width; /* the number of parallel lines that are averaged; 0 counts as 1 */
    bool explains;     /* the window shows how the step works */
} SlPanes;

typedef struct {
    SlContent content;
    SlStyle style;
    SlPanes panes;
    SlVolumeView volume;
} SlView;

/* Chooses slice z of the stacks with this depth, and remembers the choice for one other depth. */
void sl_content_choose_slice(SlContent *content, int64_t z, int64_t depth);

/* The slice to show of a stack with this depth. */
int64_t sl_content_slice(const SlContent *content, int64_t depth);

/* Each channel keeps the range that was set for it. */
void sl_view_choose_channel(SlView *view, int64_t channel);

/* True if they differ at most in which step, image, slice and channel they show, and from where. */
bool sl_view_looks_alike(const SlView *a, const SlView *b);
