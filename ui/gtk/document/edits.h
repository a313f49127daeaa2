/* The user's commands on the steps. Each edit changes a copy and hands it to the model; some ask
 * the latest frame what the steps yield. */
#pragma once

#include "ui/gtk/document/document.h"

/* Brings a step, or the input, into view. */
void sl_document_select(SlDocument *self, int step);

/* Adds the step where it belongs, after any step that it needs, and shows it. A reconstruction
 * replaces the present one. `settings` are as in SlKeyword. */
void sl_document_add_step(SlDocument *self, const SlOp *op, const char *settings);

/* For painting and seeding: an XY slice, in which the picture shows through the classes. */
void sl_document_show_through(SlDocument *self);

/* Right after a replacement: brings the old step back, and compares the new one with it. */
void sl_document_keep_both(SlDocument *self);

void sl_document_remove_step(SlDocument *self, int index);
void sl_document_remove_all_steps(SlDocument *self);
void sl_document_move_step(SlDocument *self, int from, int to);

/* The first step past the one in view that makes slices of a scan, or SL_STEP_INPUT if none does.
 */
int sl_document_find_slices(SlDocument *self);

/* As sl_step_set(). A step past the one on screen comes into view, so that the change shows. */
bool sl_document_set_param(SlDocument *self, int index, const char *key, const char *text,
                           GError **error);

/* Gives every parameter its default. */
void sl_document_reset_step(SlDocument *self, int index);

/* Makes `from`, or a parameter that takes an image, read an earlier result, and names that if need
 * be. */
bool sl_document_refer_to_step(SlDocument *self, int index, const char *key, int earlier,
                               GError **error);
