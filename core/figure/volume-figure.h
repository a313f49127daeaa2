/* The size and the scale of a volume's picture, which has no pixels of its own. */
#pragma once

#include "core/figure/legend.h"
#include "core/view/scene.h"

/* Resolves the figure as that of an image with one sample for each pixel of the picture. */
bool sl_figure_resolve_volume(SlFigure *figure, const SlScene *scene, int panels, GError **error);

/* For a volume at `zoom` pixels to a voxel's width, in a picture so many pixels wide. */
bool sl_scale_bar_choose_at(const SlFigure *figure, double pixel_size, double zoom, int width,
                            SlScaleBar *bar, GError **error);
