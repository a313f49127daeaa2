/* The user's commands on the view of a volume. */
#pragma once

#include "ui/gtk/document/document.h"

/* What else changes with the view's mode: the crosshair and the slice follow each other, and what
 * needs a slice is closed. Opening such a thing returns to the slice. `frame` may be NULL. */
void sl_view_follow_mode(SlView *view, const SlView *before, const SlFrame *frame);

/* Returns to the slices. */
void sl_document_show_slice(SlDocument *self);

/* A cut that begins is turned to the camera. */
void sl_document_clip(SlDocument *self, double share);

/* Adds a step that resamples the volume along the oblique plane, and shows the crosshair's slice.
 */
void sl_document_reslice(SlDocument *self);

void sl_document_set_hidden(SlDocument *self, uint32_t label, bool is_hidden);

/* False if no object is chosen in a picture that could hide it. */
bool sl_document_hide_chosen(SlDocument *self);
