/* Which picture to show, and how. The window and PNG export share it. */
#pragma once

#include "core/data/findings.h"

#include <cairo.h>

/* In place of a slice's index. */
#define SL_MIDDLE_SLICE (-1)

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

/* In place of the step that another is compared with: whichever result that one reads. */
#define SL_STEP_BEFORE (-2)

#define SL_MAX_GAMMA 10

/* A composite shows this many channels at most. */
#define SL_COMPOSITE_CHANNELS 6

typedef enum {
    SL_PLANE_XY,
    SL_PLANE_XZ, /* z runs down, and the view's z chooses the row */
    SL_PLANE_YZ, /* z runs down, and the view's z chooses the column */
} SlPlane;

/* How labels and masks are shown: alone, or over the picture that they were found in. */
typedef enum {
    SL_LABELS_FILL,
    SL_LABELS_TINT,
    SL_LABELS_OUTLINE,
} SlLabelStyle;

typedef enum {
    SL_COMPARE_OFF,
    SL_COMPARE_WIPE,
    SL_COMPARE_SIDE_BY_SIDE,
    SL_COMPARE_DIFFERENCE, /* the step less the reference */
} SlCompare;

/* NULL-terminated, in the order of their enumerations. */
extern const char *const sl_show_names[], *const sl_plane_names[], *const sl_label_style_names[],
                                                                       *const sl_compare_names[];

typedef struct {
    bool is_set;
    double low, high;
} SlChannelRange;

typedef struct {
    int64_t z, depth;
} SlSliceChoice;

typedef struct {
    int step; /* an index into the recipe, or SL_STEP_INPUT */
    SlShow show;
    int64_t t, z, channel; /* clamped to the image; colour images show all channels */
    bool has_range;        /* else the image's natural range, or the slice's least to greatest */
    double low, high;
    int colormap; /* an index; colour images and labels have their own colours */
    bool overlays;
    /* Projection 150 says nothing about which slice is wanted. So with a depth above 0, z holds
     * only for stacks of that depth, `other` for those of its own, and the rest show their middle.
     */
    int64_t depth;
    SlSliceChoice other;

    SlPlane plane;
    double gamma; /* brightness = level^gamma; 0 counts as 1 */
    bool is_log;
    bool trims;               /* an automatic range leaves out the darkest and brightest 0.1% */
    bool is_composite;        /* channels add up, each in a colour of its own */
    unsigned hidden_channels; /* of a composite, as bits */
    SlChannelRange channel_ranges[SL_COMPOSITE_CHANNELS]; /* of those that are not `channel` */
    SlLabelStyle label_style;
    SlCompare compare;
    int reference; /* a step, SL_STEP_INPUT or SL_STEP_BEFORE */
    bool has_profile;
    double profile[4]; /* x and y of the line's start, and of its end */
    bool explains;     /* the window shows how the step works */
} SlView;

/* Each channel keeps the range that was set for it. */
void sl_view_choose_channel(SlView *view, int64_t channel);

/* Makes the range of every channel automatic. */
void sl_view_forget_ranges(SlView *view);

/* Copies the choices that need no other pixels: range, colours, profile and explanation. */
void sl_view_copy_style(SlView *view, const SlView *from);

/* True if they differ at most in which step, image, slice and channel they show. */
bool sl_view_looks_alike(const SlView *a, const SlView *b);

/* As in SlRender; 0 unless the view is logarithmic. Needs the range. */
double sl_view_log_ratio(const SlView *view);

/* Where a value lies in the colour map, from 0 to 1. Needs the range. */
double sl_view_level(const SlView *view, double value);

/* Chooses slice z of the stacks with this depth, and remembers the choice for one other depth. */
void sl_view_choose_slice(SlView *view, int64_t z, int64_t depth);

/* The slice to show of a stack with this depth. */
int64_t sl_view_slice(const SlView *view, int64_t depth);

/* Surface pixel (i, j) shows the image at center + ((i, j) + 0.5 - (width, height) / 2) / zoom. */
typedef struct {
    int width, height; /* of the surface, in device pixels */
    double zoom;       /* device pixels per image pixel; 0 fits the image into the surface */
    double center_x, center_y;
    /* The image that zoom and centre were chosen for. One of another size is fitted instead. */
    int64_t image_width, image_height;
    double stretch; /* above 0: a pixel is shown this many times as high as wide */
} SlViewport;

/* Device pixels per image row. */
double sl_viewport_row_zoom(const SlViewport *viewport);

/* Replaces a zoom of 0, or one meant for another image, by the fit. */
SlViewport sl_viewport_resolve(SlViewport viewport, int64_t image_width, int64_t image_height);

/* Surface positions count from the top left corner, image positions from the first pixel's centre.
 */
void sl_viewport_to_image(const SlViewport *viewport, double *x, double *y);
void sl_viewport_to_surface(const SlViewport *viewport, double *x, double *y);

void sl_viewport_clip_to_image(cairo_t *cr, const SlViewport *viewport);

/* Adds the overlay to the path, in surface pixels. */
void sl_overlay_trace(cairo_t *cr, SlOverlay overlay, const SlViewport *viewport, double scale);

/* Draws an array of SlOverlay in surface pixels, clipped to the image. `scale` thickens strokes. */
void sl_overlays_draw(cairo_t *cr, const GArray *overlays, const SlViewport *viewport,
                      double scale);
