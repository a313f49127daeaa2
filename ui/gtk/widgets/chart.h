/* The axes that plots share: round ticks, a faint grid and a line of titles. */
#pragma once

#include "core/figure/plot.h"
#include "ui/gtk/widgets/widgets.h"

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

/* That accent as 0xRRGGBB. */
uint32_t sl_accent_color(GtkWidget *widget);
