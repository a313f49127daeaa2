/* The user's commands on a step's table of rows, such as media or traps. */
#pragma once

#include "core/engine/rows.h"
#include "ui/gtk/document/document.h"

/* NULL unless the step has such a table. */
const SlRowFormat *sl_document_get_row_format(SlDocument *self, int step);

/* The typed rows, or else those that the step last took from its file or its input. NULL if they
 * are not known, or more than `max_rows`. */
SlTable *sl_document_get_rows(SlDocument *self, int step, int max_rows);

/* Each of these takes the rows as they are shown, and types them into the recipe with the change.
 * A file is never written to. */
bool sl_document_set_cells(SlDocument *self, int step, const SlTable *rows, int64_t row, int first,
                           const double *values, int count, GError **error);
void sl_document_remove_row(SlDocument *self, int step, const SlTable *rows, int64_t row);
/* `rows` may be NULL. */
void sl_document_add_row(SlDocument *self, int step, const SlTable *rows);
