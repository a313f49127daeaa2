/* Edits of a document's steps. Each changes a copy and hands it to sl_document_set_recipe(). */
#pragma once

#include "ui/gtk/document/document.h"

int sl_document_count_steps(SlDocument *self);

/* NULL for the input, and past the end. */
const SlStep *sl_document_get_step(SlDocument *self, int index);

/* Appends the step, after any step that it needs, and shows it. `settings` are as in SlKeyword. */
void sl_document_add_step(SlDocument *self, const SlOp *op, const char *settings);
void sl_document_remove_step(SlDocument *self, int index);
void sl_document_remove_all_steps(SlDocument *self);
void sl_document_move_step(SlDocument *self, int from, int to);

/* Replaces the steps by the usual ones from a raw scan to its slices. Needs an input. */
void sl_document_use_scan_steps(SlDocument *self);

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

/* The mask that is drawn for the step in view, or a crop's rectangle, to be freed; or NULL. */
SlOutline *sl_document_get_outline(SlDocument *self);

/* Also ends the drawing. */
void sl_document_set_outline(SlDocument *self, const char *text);

/* The point parameter of the step in view, or NULL. */
const SlParam *sl_document_get_point_param(SlDocument *self);

/* False if there is no such point, or it is `auto` and has not been found yet. */
bool sl_document_get_point(SlDocument *self, SlPoint *point);
void sl_document_set_point(SlDocument *self, SlPoint point);
