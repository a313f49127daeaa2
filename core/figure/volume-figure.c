#include "core/figure/volume-figure.h"

#include "core/view/camera.h"

#define USUAL_SIDE 800

/* A figure with both sides given is filled, but for its colour bar. */
static void fill_page(SlFigure *figure)
{
    figure->x.count = figure->width;
    figure->y.count = figure->height;
    SlFigure unbounded = *figure;
    unbounded.width = unbounded.height = 0;
    SlLayout layout;
    while (unbounded.x.count > 1 && sl_figure_lay_out(&unbounded, 1, &layout, NULL) &&
           layout.width > figure->width)
        figure->x.count = --unbounded.x.count;
}

bool sl_figure_resolve_volume(SlFigure *figure, const SlScene *scene, int panels, GError **error)
{
    if (figure->x.count > 0 || figure->y.count > 0)
        return sl_fail(error, SL_ERROR_USAGE,
                       _("region: a volume is framed by its zoom and its focus instead"));
    SlPaneLayout usual = sl_pane_layout(&scene->info, &scene->view.volume, USUAL_SIDE, USUAL_SIDE);
    double side = USUAL_SIDE * (figure->scale > 0 ? figure->scale / usual.panes[0].zoom : 1);
    if (side > SL_FIGURE_MAX_SIDE)
        return sl_fail(error, SL_ERROR_DATA, _("size: a figure of %.0f x %.0f pixels is too large"),
                       side, side);
    figure->scale = figure->scale > 0;
    figure->stretch = 1;
    figure->x = figure->y = (SlSpan){0, MAX(llround(side), 1)};
    if (panels == 1 && figure->width > 0 && figure->height > 0)
        fill_page(figure);
    return true;
}

bool sl_scale_bar_choose_at(const SlFigure *figure, double pixel_size, double zoom, int width,
                            SlScaleBar *bar, GError **error)
{
    SlFigure in_voxels = *figure;
    in_voxels.x.count = (int64_t)CLAMP(width / zoom, 1, 1e15);
    return sl_scale_bar_choose(&in_voxels, pixel_size, bar, error);
}
