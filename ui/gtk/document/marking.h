/* The user's commands on the recipe's notes. `note` is an index among those. */
#pragma once

#include "ui/gtk/document/document.h"

/* On the picture in view, with a name of its own, and chosen. A region shows on every slice. */
void sl_document_add_mark(SlDocument *self, const SlMarkShape *shape);

/* A value that is refused changes nothing, and a note that has gone is passed over. */
void sl_document_set_note(SlDocument *self, int note, const char *key, const char *text);
void sl_document_remove_note(SlDocument *self, int note);

/* The mark if it belongs to the picture in view, and with `is_strict` to its slice; else NULL. */
const SlMark *sl_document_get_mark(SlDocument *self, int note, bool is_strict);

/* Of the input, in seconds: the user's, or else the file's. NaN for the file's again. */
double sl_document_get_time_step(SlDocument *self);
void sl_document_set_time_step(SlDocument *self, double seconds);

/* Of a channel of the input, as 0xRRGGBB. */
uint32_t sl_document_get_channel_color(SlDocument *self, int channel);
void sl_document_set_channel_color(SlDocument *self, int channel, uint32_t color);
