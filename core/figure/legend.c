#include "core/figure/legend.h"

#include "core/data/number.h"

#include <math.h>

/* A bar that is chosen for the user spans at most this share of the picture. */
#define BAR_SHARE 0.25
#define DIGIT_HEIGHT_EMS 0.73
#define MAX_TICKS 12

/* The greatest of 1, 2 and 5 times a power of ten that is at most `limit`. */
static double round_down(double limit)
{
    double power = pow(10, floor(log10(limit) + 1e-9)), leading = limit / power + 1e-9;
    return power * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
}

static void name_length(double micrometres, SlScaleBar *bar)
{
    static const struct {
        double micrometres;
        const char *name;
    } units[] = {{1e6, "m"}, {1e3, "mm"}, {1, "\u00b5m"}, {1e-3, "nm"}, {1e-6, "pm"}};
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(units) && micrometres < units[unit].micrometres * (1 - 1e-9))
        unit++;
    g_snprintf(bar->label, sizeof bar->label, "%s %s",
               sl_number_format_digits(micrometres / units[unit].micrometres, 6).text,
               units[unit].name);
}

bool sl_scale_bar_choose(const SlFigure *figure, double pixel_size, SlScaleBar *bar, GError **error)
{
    bool is_in_pixels = figure->bar_is_in_pixels || (figure->bar_length == 0 && pixel_size == 0);
    if (!is_in_pixels && pixel_size == 0)
        return sl_fail(error, SL_ERROR_DATA,
                       _("scale bar: the picture has no pixel size; give one, or a length in px"));
    double unit = is_in_pixels ? 1 : pixel_size, width = (double)figure->x.count;
    double length =
        figure->bar_length > 0 ? figure->bar_length : round_down(BAR_SHARE * width * unit);
    bar->samples = length / unit;
    if (is_in_pixels)
        g_snprintf(bar->label, sizeof bar->label, "%s px", sl_number_format_digits(length, 6).text);
    else
        name_length(length, bar);
    return bar->samples <= width * (1 + 1e-9) ||
           sl_fail(error, SL_ERROR_DATA, _("scale bar: %s is wider than the picture"), bar->label);
}

/* Sets the font, smaller than `em` if the text would be wider than `room`. Returns its size. */
static double fit_font(cairo_t *cr, const char *text, double em, double room, double *width)
{
    cairo_text_extents_t extents;
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cr, options);
    cairo_font_options_destroy(options);
    cairo_select_font_face(cr, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cr, em);
    cairo_text_extents(cr, text, &extents);
    double shrink = extents.x_advance > room ? room / extents.x_advance : 1;
    cairo_set_font_size(cr, em * shrink);
    *width = extents.x_advance * shrink;
    return em * shrink;
}

static void show_text(cairo_t *cr, const char *text, double x, double baseline)
{
    cairo_move_to(cr, x, baseline);
    cairo_show_text(cr, text);
    cairo_new_path(cr);
}

void sl_scale_bar_draw(cairo_t *cr, const SlScaleBar *bar, double zoom,
                       cairo_rectangle_int_t picture, double em)
{
    double length = bar->samples * zoom, text_width;
    em = fit_font(cr, bar->label, fmin(em, picture.height / 3.0), picture.width, &text_width);
    double content = ceil(fmax(length, text_width)), spare = fmax(0, picture.width - content);
    double padding = floor(fmin(0.45 * em, spare / 2)), thickness = ceil(0.28 * em);
    double margin = floor(fmin(0.6 * em, spare - 2 * padding));
    double right = picture.x + picture.width - margin, bottom = picture.y + picture.height - margin;
    double middle = right - padding - content / 2, top = bottom - padding - thickness;
    double baseline = top - ceil(0.4 * em), plate = floor(baseline - 0.75 * em - padding);

    cairo_set_source_rgba(cr, 0, 0, 0, 0.55);
    cairo_rectangle(cr, right, plate, -content - 2 * padding, bottom - plate);
    cairo_fill(cr);
    cairo_set_source_rgb(cr, 1, 1, 1);
    cairo_rectangle(cr, floor(middle - length / 2), top, length, thickness);
    cairo_fill(cr);
    show_text(cr, bar->label, middle - text_width / 2, baseline);
}

static void draw_ramp(cairo_t *cr, const SlColorBar *bar, cairo_rectangle_t strip)
{
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, strip.y + strip.height, 0, strip.y);
    for (int i = 0; i < SL_RAMP_SIZE; i++) {
        uint32_t color = bar->colors[i];
        cairo_pattern_add_color_stop_rgb(ramp, i / (SL_RAMP_SIZE - 1.0),
                                         (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                                         (color & 0xff) / 255.0);
    }
    cairo_set_source(cr, ramp);
    cairo_rectangle(cr, strip.x, strip.y, strip.width, strip.height);
    cairo_fill(cr);
    cairo_pattern_destroy(ramp);
}

/* Round values within the bar's range, about `wanted` of them. Returns their number. */
static int choose_ticks(const SlColorBar *bar, double wanted, double ticks[MAX_TICKS])
{
    double minimum = fmin(bar->low, bar->high), span = fabs(bar->high - bar->low);
    ticks[0] = minimum;
    if (span == 0)
        return 1;
    double step = round_down(span / wanted), first = ceil(minimum / step - 1e-9);
    int count = 0;
    for (; count < MAX_TICKS && (first + count) * step <= minimum + span * (1 + 1e-9); count++)
        ticks[count] = (first + count) * step;
    return count;
}

void sl_color_bar_draw(cairo_t *cr, const SlColorBar *bar, cairo_rectangle_int_t picture, double em)
{
    /* The numbers at the ends reach half a letter beyond the strip. */
    double inset = floor(fmin(0.6 * em, picture.height / 4.0)), line = ceil(em / 20);
    double start = picture.x + picture.width;
    cairo_rectangle_t strip = {start + round(0.6 * em), picture.y + inset, round(0.9 * em),
                               picture.height - 2 * inset};
    if (*bar->unit) { /* above the strip */
        double room = fmin(1.5 * em, strip.height / 4), length;
        fit_font(cr, bar->unit, 0.6 * room, (SL_COLOR_BAR_EMS - 0.8) * em, &length);
        cairo_set_source_rgb(cr, 0.1, 0.1, 0.1);
        show_text(cr, bar->unit, strip.x, strip.y + 0.3 * room);
        strip.y += round(room);
        strip.height -= round(room);
    }
    draw_ramp(cr, bar, strip);
    cairo_set_source_rgb(cr, 0.1, 0.1, 0.1);
    cairo_set_line_width(cr, line);
    cairo_rectangle(cr, strip.x - line / 2, strip.y - line / 2, strip.width + line,
                    strip.height + line);
    cairo_stroke(cr);

    double ticks[MAX_TICKS], edge = strip.x + strip.width, left = edge + 0.5 * em, width;
    int count = choose_ticks(bar, CLAMP(strip.height / (5 * em), 2, 4), ticks);
    double room = start + (SL_COLOR_BAR_EMS - 0.2) * em - left;
    em = fmin(0.85 * em, strip.height / (1.2 * count));
    for (int i = 0; i < count; i++)
        em = fit_font(cr, sl_number_format_digits(ticks[i], 10).text, em, room, &width);
    for (int i = 0; i < count; i++) {
        double share = bar->high == bar->low ? 0 : (ticks[i] - bar->low) / (bar->high - bar->low);
        double y = strip.y + (1 - share) * strip.height;
        cairo_rectangle(cr, edge, round(y - line / 2), 0.6 * (left - edge), line);
        cairo_fill(cr);
        show_text(cr, sl_number_format_digits(ticks[i], 10).text, left,
                  y + DIGIT_HEIGHT_EMS * em / 2);
    }
}

void sl_caption_draw(cairo_t *cr, const char *caption, cairo_rectangle_int_t picture, double em)
{
    double width;
    fit_font(cr, caption, em, picture.width, &width);
    cairo_set_source_rgb(cr, 0.1, 0.1, 0.1);
    show_text(cr, caption, picture.x + (picture.width - width) / 2,
              picture.y + picture.height + 1.2 * em);
}
