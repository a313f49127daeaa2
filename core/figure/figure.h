/* How a figure is sized and labelled, and where its parts lie. */
#pragma once

#include "core/data/info.h"

#include <cairo.h>

#define SL_FIGURE_MAX_SIDE 32000

/* All zero gives the bare picture, at one pixel per sample. A PDF or SVG has points for pixels. */
typedef struct {
    int width, height; /* of the whole figure; one that is 0 follows from the other */
    double scale;      /* pixels per sample, where neither is given */
    SlSpan x, y;       /* the part of the image; a count of 0 means all of it */
    bool has_scale_bar, has_color_bar;
    double bar_length;     /* micrometres; 0 chooses a round one */
    bool bar_is_in_pixels; /* bar_length counts samples instead */
    double stretch;        /* set by resolving: a sample is drawn so many times as high as wide */
} SlFigure;

/* A grid of equal cells. Each holds a picture, its colour bar to the right, its caption below. */
typedef struct {
    int width, height; /* of the page */
    int columns;
    int cell_width, cell_height;
    cairo_rectangle_int_t picture; /* in the first cell */
    double em;                     /* the size of letters */
} SlLayout;

/* The width that a colour bar takes with its numbers, and the height of a caption, in ems. */
#define SL_COLOR_BAR_EMS 5.0
#define SL_CAPTION_EMS 1.7

/* Replaces counts of 0 in the figure's x and y, and checks them against the image. */
bool sl_figure_resolve(SlFigure *figure, SlShape shape, double stretch, GError **error);

/* The height of a resolved figure's region, in widths of a sample. */
double sl_figure_down(const SlFigure *figure);

/* For a resolved figure. More than one panel makes a contact sheet, which has captions. */
bool sl_figure_lay_out(const SlFigure *figure, int panels, SlLayout *layout, GError **error);

/* Where the picture of a panel lies, which may have another shape than the first. */
cairo_rectangle_int_t sl_layout_place(const SlLayout *layout, int panel, const SlFigure *figure);
