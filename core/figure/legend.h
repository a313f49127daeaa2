/* What is written on and beside a figure's picture. `em` is the size of the letters. */
#pragma once

#include "core/figure/figure.h"

#define SL_RAMP_SIZE 256

typedef struct {
    double samples; /* its length; 0 for no bar */
    char label[48];
} SlScaleBar;

/* For a resolved figure of an image whose pixels are `pixel_size` micrometres wide, or 0. */
bool sl_scale_bar_choose(const SlFigure *figure, double pixel_size, SlScaleBar *bar,
                         GError **error);

/* In the picture's lower right corner. `zoom` is in page pixels per sample. */
void sl_scale_bar_draw(cairo_t *cr, const SlScaleBar *bar, double zoom,
                       cairo_rectangle_int_t picture, double em);

typedef struct {
    double low, high;
    uint32_t colors[SL_RAMP_SIZE]; /* of evenly spaced values from low to high */
    char unit[32];                 /* empty if not known */
} SlColorBar;

void sl_color_bar_draw(cairo_t *cr, const SlColorBar *bar, cairo_rectangle_int_t picture,
                       double em);

void sl_caption_draw(cairo_t *cr, const char *caption, cairo_rectangle_int_t picture, double em);
