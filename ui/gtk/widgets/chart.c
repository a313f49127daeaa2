#include "ui/gtk/widgets/chart.h"

#include "core/data/number.h"
#include "core/view/colormap.h"

#include <math.h>

#define PIXELS_PER_X_TICK 70
#define PIXELS_PER_Y_TICK 32
#define MAX_TICKS 16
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

void sl_set_source_accent(cairo_t *cr, GtkWidget *widget, double alpha)
{
    GdkRGBA color = {0, 0, 1, 1};
    gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), "accent_bg_color", &color);
    set_source(cr, &color, alpha);
}

void sl_set_source_packed(cairo_t *cr, uint32_t color, double alpha)
{
    cairo_set_source_rgba(cr, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, alpha);
}

uint32_t sl_series_color(int index, bool is_composite)
{
    static const uint32_t colors[] = {0xe0303a, 0x2aa85a, 0x3584e4};
    uint32_t pure = sl_channel_color(NULL, index);
    return is_composite ? pure - (pure >> 2 & 0x3f3f3f) : colors[index % 3];
}

static double share_of(const SlAxis *axis, double value)
{
    return axis->is_logarithmic ? log(value / axis->min) / log(axis->max / axis->min)
                                : (value - axis->min) / (axis->max - axis->min);
}

SlPoint sl_chart_place(const SlChart *chart, double x, double y)
{
    graphene_rect_t area = chart->area;
    return (SlPoint){area.origin.x + area.size.width * share_of(&chart->x, x),
                     area.origin.y + area.size.height * (1 - share_of(&chart->y, y))};
}

static void give_length(SlAxis *axis)
{
    if (!(axis->min <= axis->max))
        axis->min = axis->max = 0;
    double half = axis->min < axis->max ? 0 : fmax(fabs(axis->min) / 100, 0.5);
    axis->min -= half;
    axis->max += half;
}

static int find_powers_of_ten(const SlAxis *axis, double wanted, double ticks[MAX_TICKS])
{
    double first = ceil(log10(axis->min));
    double stride = ceil(log10(axis->max / axis->min) / CLAMP(wanted, 2, MAX_TICKS - 1));
    int count = 0;
    while (count < MAX_TICKS && (ticks[count] = pow(10, first + count * stride)) <= axis->max)
        count++;
    return count;
}

/* Multiples of 1, 2 or 5 times a power of ten. Returns their number. */
static int find_ticks(const SlAxis *axis, double wanted, double ticks[MAX_TICKS])
{
    int powers = axis->is_logarithmic ? find_powers_of_ten(axis, wanted, ticks) : 0;
    if (powers > 1)
        return powers;
    double min_step = (axis->max - axis->min) / CLAMP(wanted, 2, MAX_TICKS - 1);
    double power = pow(10, floor(log10(min_step))), ratio = min_step / power;
    double step = power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    int count = 0;
    while (!axis->has_no_ticks && count < MAX_TICKS &&
           (ticks[count] = (ceil(axis->min / step) + count) * step + 0.0) <= axis->max)
        count++;
    return count;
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

    give_length(&chart->x);
    give_length(&chart->y);
    graphene_rect_t *area = &chart->area;
    *area =
        GRAPHENE_RECT_INIT(GAP, 1.5F * (float)line, 0, fmaxf(height - 3.5F * (float)line - 2, 1));
    double ticks[MAX_TICKS];
    int count = find_ticks(&chart->y, area->size.height / PIXELS_PER_Y_TICK, ticks);
    for (int i = 0; i < count; i++)
        area->origin.x = fmaxf(area->origin.x, (float)set_number(layout, ticks[i]) + GAP);
    area->size.width = fmaxf(width - area->origin.x - GAP, 1);
    for (int i = 0; i < count; i++) {
        double y = sl_chart_place(chart, 0, ticks[i]).y;
        double x = area->origin.x - GAP - set_number(layout, ticks[i]);
        draw_rule(cr, widget, area->origin.x, y, area->size.width, 1);
        show_text(cr, widget, layout, (SlPoint){x, y - line / 2.0}, 0.65);
    }
    count = find_ticks(&chart->x, area->size.width / PIXELS_PER_X_TICK, ticks);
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
