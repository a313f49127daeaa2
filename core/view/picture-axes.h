/* The axes of a picture that is a transform, such as a sinogram, and their ticks. */
#pragma once

#include "core/view/scene.h"

/* Pixel i stands for first + i step, or if it is logarithmic, for e to that power. */
typedef struct {
    const char *title; /* translated, with the unit; NULL if the picture has no such axes */
    double first, step;
    bool is_logarithmic;
} SlPictureAxis;

typedef struct {
    SlPictureAxis x, y;
} SlPictureAxes;

SlPictureAxes sl_scene_axes(const SlScene *scene);

/* Along the left and lower edges of what the viewport shows: outside where there is room. */
void sl_picture_axes_draw(cairo_t *cr, const SlPictureAxes *axes, const SlViewport *viewport,
                          double em);
