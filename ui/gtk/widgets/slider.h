/* A label, a slider, a number field and an optional Auto toggle. It holds no value of its own:
 * it emits `edited` (a number as text, "auto", or whatever was typed) and is told what to show. */
#pragma once

#include "ui/gtk/widgets/track.h"

#include <gtk/gtk.h>

#define SL_TYPE_SLIDER (sl_slider_get_type())
G_DECLARE_FINAL_TYPE(SlSlider, sl_slider, SL, SLIDER, GtkGrid)

/* `unit` may be NULL. */
void sl_slider_set_label(SlSlider *self, const char *label, const char *unit);

/* Puts the slider on a line of its own, for narrow places. */
void sl_slider_stack(SlSlider *self);
void sl_slider_offer_auto(SlSlider *self);
/* What the field says while an automatic value is unknown. */
void sl_slider_set_placeholder(SlSlider *self, const char *text);
void sl_slider_set_digits(SlSlider *self, int digits);

/* Adds the buttons that activate param.reset and emit `sweep`. */
void sl_slider_offer_actions(SlSlider *self);

/* `value` is NaN while an automatic one is unknown. */
void sl_slider_show(SlSlider *self, SlTrack track, double value, bool is_auto);
