/* The axes that plots share: round ticks, a faint grid and a line of titles. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

typedef struct {
    double min, max;
    const char *title;
    bool has_no_ticks, is_logarithmic;
} SlAxis;

typedef struct {
    SlAxis x, y;
    graphene_rect_t area; /* inside the axes */
} SlChart;

/* Lays the chart over the widget and draws its axes. Returns a context for the data, to be
 * destroyed. */
cairo_t *sl_chart_snapshot(SlChart *chart, GtkWidget *widget, GtkSnapshot *snapshot);

/* From values to a position in the widget. */
SlPoint sl_chart_place(const SlChart *chart, double x, double y);

/* The widget's text colour, and the theme's accent. */
void sl_set_source_text(cairo_t *cr, GtkWidget *widget, double alpha);
void sl_set_source_accent(cairo_t *cr, GtkWidget *widget, double alpha);

/* From 0xAARRGGBB, whose own alpha is ignored. */
void sl_set_source_packed(cairo_t *cr, uint32_t color, double alpha);

/* Of red, green or blue, or of a composite's channel, so that it shows on light and on dark. */
uint32_t sl_series_color(int index, bool is_composite);
