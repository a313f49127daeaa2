#include "ui/gtk/widgets/chart.h"

#include "core/data/number.h"

#include <math.h>

#define PIXELS_PER_X_TICK 70
#define PIXELS_PER_Y_TICK 32
#define TICK_DIGITS 7
#define GAP 5

static void set_source(cairo_t *cr, const GdkRGBA *color, double alpha)
{
    cairo_set_source_rgba(cr, color->red, color->green, color->blue, color->alpha * alpha);
}

void sl_set_source_text(cairo_t *cr, GtkWidget *widget, double alpha)
{
    GdkRGBA color;
    gtk_style_context_get_color(gtk_widget_get_style_context(widget), &color);
    set_source(cr, &color, alpha);
}

uint32_t sl_accent_color(GtkWidget *widget)
{
    GdkRGBA color = {0, 0, 1, 1};
    gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), "accent_bg_color", &color);
    return (uint32_t)(lroundf(255 * color.red) << 16 | lroundf(255 * color.green) << 8 |
                      lroundf(255 * color.blue));
}

void sl_set_source_accent(cairo_t *cr, GtkWidget *widget, double alpha)
{
    sl_set_source_packed(cr, sl_accent_color(widget), alpha);
}

SlPoint sl_chart_place(const SlChart *chart, double x, double y)
{
    graphene_rect_t area = chart->area;
    return (SlPoint){area.origin.x + area.size.width * sl_axis_share(&chart->x, x),
                     area.origin.y + area.size.height * (1 - sl_axis_share(&chart->y, y))};
}

static int set_text(PangoLayout *layout, const char *text)
{
    int width;
    pango_layout_set_text(layout, text, -1);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

static int set_number(PangoLayout *layout, double value)
{
    return set_text(layout, sl_number_format_digits(value, TICK_DIGITS).text);
}

static void show_text(cairo_t *cr, GtkWidget *widget, PangoLayout *layout, SlPoint at, double alpha)
{
    sl_set_source_text(cr, widget, alpha);
    cairo_move_to(cr, round(at.x), round(at.y));
    pango_cairo_show_layout(cr, layout);
    cairo_new_path(cr);
}

static void draw_rule(cairo_t *cr, GtkWidget *widget, double x, double y, double width,
                      double height)
{
    sl_set_source_text(cr, widget, 0.12);
    cairo_rectangle(cr, round(x), round(y), width, height);
    cairo_fill(cr);
}

cairo_t *sl_chart_snapshot(SlChart *chart, GtkWidget *widget, GtkSnapshot *snapshot)
{
    float width = (float)gtk_widget_get_width(widget),
          height = (float)gtk_widget_get_height(widget);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &GRAPHENE_RECT_INIT(0, 0, width, height));
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(widget, chart->y.title);
    int line;
    pango_layout_get_pixel_size(layout, NULL, &line);
    show_text(cr, widget, layout, (SlPoint){0, 0}, 1);
    int title_width = set_text(layout, chart->x.title);
    show_text(cr, widget, layout, (SlPoint){width - title_width, height - line}, 1);

    sl_axis_give_length(&chart->x);
    sl_axis_give_length(&chart->y);
    graphene_rect_t *area = &chart->area;
    *area =
        GRAPHENE_RECT_INIT(GAP, 1.5F * (float)line, 0, fmaxf(height - 3.5F * (float)line - 2, 1));
    double ticks[SL_MAX_TICKS];
    int count = sl_axis_find_ticks(&chart->y, area->size.height / PIXELS_PER_Y_TICK, ticks);
    for (int i = 0; i < count; i++)
        area->origin.x = fmaxf(area->origin.x, (float)set_number(layout, ticks[i]) + GAP);
    area->size.width = fmaxf(width - area->origin.x - GAP, 1);
    for (int i = 0; i < count; i++) {
        double y = sl_chart_place(chart, 0, ticks[i]).y;
        double x = area->origin.x - GAP - set_number(layout, ticks[i]);
        draw_rule(cr, widget, area->origin.x, y, area->size.width, 1);
        show_text(cr, widget, layout, (SlPoint){x, y - line / 2.0}, 0.65);
    }
    count = sl_axis_find_ticks(&chart->x, area->size.width / PIXELS_PER_X_TICK, ticks);
    for (int i = 0; i < count; i++) {
        double x = sl_chart_place(chart, ticks[i], 0).x;
        int length = set_number(layout, ticks[i]);
        draw_rule(cr, widget, x, area->origin.y, 1, area->size.height);
        show_text(cr, widget, layout,
                  (SlPoint){CLAMP(x - length / 2.0, 0, width - length), height - 2 * line}, 0.65);
    }
    cairo_rectangle(cr, area->origin.x - GAP, area->origin.y - GAP, area->size.width + 2 * GAP,
                    area->size.height + 2 * GAP);
    cairo_clip(cr);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    return cr;
}
