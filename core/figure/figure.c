#include "core/figure/figure.h"

#include <math.h>

#define MIN_EM 10.0
/* The longer side of a picture on a contact sheet of no given size. */
#define MIN_TILE 192.0
#define MAX_TILE 512.0

static bool resolve_span(SlSpan *span, int64_t length)
{
    if (span->count == 0)
        *span = (SlSpan){0, length};
    return span->start >= 0 && span->count > 0 && span->count <= length - span->start;
}

double sl_figure_down(const SlFigure *figure)
{
    return (double)figure->y.count * figure->stretch;
}

bool sl_figure_resolve(SlFigure *figure, SlShape shape, double stretch, GError **error)
{
    figure->stretch = stretch;
    return (resolve_span(&figure->x, shape.x) && resolve_span(&figure->y, shape.y)) ||
           sl_fail(error, SL_ERROR_DATA, _("region: it must lie within the %lld x %lld pixels"),
                   (long long)shape.x, (long long)shape.y);
}

/* Sizes are doubles here, as a trial zoom may be far too large for an int. */
typedef struct {
    double picture_width, picture_height, em, margin;
    double cell_width, cell_height, width, height;
} Sizes;

static Sizes measure(const SlFigure *figure, int panels, int columns, double zoom)
{
    Sizes sizes = {.picture_width = fmax(1, round((double)figure->x.count * zoom)),
                   .picture_height = fmax(1, round(sl_figure_down(figure) * zoom))};
    double side = sqrt(sizes.picture_width * sizes.picture_height);
    sizes.em = fmax(MIN_EM, side / (panels > 1 ? 16 : 28));
    sizes.margin = panels > 1 ? ceil(sizes.em / 2) : 0;
    sizes.cell_width = sizes.picture_width + sizes.margin +
                       (figure->has_color_bar ? ceil(SL_COLOR_BAR_EMS * sizes.em) : 0);
    sizes.cell_height =
        sizes.picture_height + sizes.margin + (panels > 1 ? ceil(SL_CAPTION_EMS * sizes.em) : 0);
    sizes.width = sizes.margin + columns * sizes.cell_width;
    sizes.height = sizes.margin + ceil((double)panels / columns) * sizes.cell_height;
    return sizes;
}

static bool fits(const SlFigure *figure, Sizes sizes)
{
    return (figure->width == 0 || sizes.width <= figure->width) &&
           (figure->height == 0 || sizes.height <= figure->height);
}

static double choose_zoom(const SlFigure *figure, int panels, int columns)
{
    double side = fmax((double)figure->x.count, sl_figure_down(figure));
    if (figure->width == 0 && figure->height == 0) {
        if (figure->scale > 0)
            return figure->scale;
        return panels == 1 ? 1 : side < MIN_TILE ? ceil(MIN_TILE / side) : fmin(1, MAX_TILE / side);
    }
    double low = 0, high = SL_FIGURE_MAX_SIDE;
    for (int i = 0; i < 64; i++) {
        double middle = (low + high) / 2;
        *(fits(figure, measure(figure, panels, columns, middle)) ? &low : &high) = middle;
    }
    /* The search ends half a pixel beyond the side that binds. */
    Sizes sizes = measure(figure, panels, columns, low);
    double across = sizes.picture_width / (double)figure->x.count;
    double down = sizes.picture_height / sl_figure_down(figure);
    return fmin(low, figure->height == 0 ? across : figure->width == 0 ? down : fmax(across, down));
}

bool sl_figure_lay_out(const SlFigure *figure, int panels, SlLayout *layout, GError **error)
{
    int columns = panels <= 3 ? panels : (int)ceil(sqrt(panels));
    Sizes sizes = measure(figure, panels, columns, choose_zoom(figure, panels, columns));
    if (!fits(figure, sizes))
        return sl_fail(error, SL_ERROR_DATA,
                       _("size: this figure needs at least %.0f x %.0f pixels"), sizes.width,
                       sizes.height);
    double width = figure->width ? figure->width : sizes.width;
    double height = figure->height ? figure->height : sizes.height;
    if (fmax(width, height) > SL_MAX_SIDE || width * height > SL_MAX_PLANE_PIXELS)
        return sl_fail(error, SL_ERROR_DATA, _("size: a figure of %.0f x %.0f pixels is too large"),
                       width, height);
    *layout = (SlLayout){
        .width = (int)width,
        .height = (int)height,
        .columns = columns,
        .cell_width = (int)sizes.cell_width,
        .cell_height = (int)sizes.cell_height,
        .picture = {(int)(sizes.margin + (width - sizes.width) / 2),
                    (int)(sizes.margin + (height - sizes.height) / 2), (int)sizes.picture_width,
                    (int)sizes.picture_height},
        .em = sizes.em,
    };
    return true;
}

cairo_rectangle_int_t sl_layout_place(const SlLayout *layout, int panel, const SlFigure *figure)
{
    cairo_rectangle_int_t place = layout->picture;
    place.x += panel % layout->columns * layout->cell_width;
    place.y += panel / layout->columns * layout->cell_height;
    double across = (double)figure->x.count, down = sl_figure_down(figure);
    double zoom = fmin((place.width + 0.5) / across, (place.height + 0.5) / down);
    int width = CLAMP((int)round(across * zoom), 1, place.width);
    int height = CLAMP((int)round(down * zoom), 1, place.height);
    return (cairo_rectangle_int_t){place.x + (place.width - width) / 2,
                                   place.y + (place.height - height) / 2, width, height};
}
