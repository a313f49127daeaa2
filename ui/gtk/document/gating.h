/* The user's commands on measured objects: which of them to keep, and how to colour them. They edit
 * the steps that do so, and add one if there is none. */
#pragma once

#include "core/recipe/condition.h"
#include "ui/gtk/document/document.h"

/* The nearest step, from `index` back, that has a table; or NULL. */
SlTable *sl_document_table_up_to(SlDocument *self, int index);

/* Whether the step in view lists objects, or only measures those that an earlier one lists. */
bool sl_document_has_objects(SlDocument *self);

/* The formula that chooses among them; "" if there is none. */
const char *sl_document_get_condition(SlDocument *self);
void sl_document_set_condition(SlDocument *self, const char *formula);

/* The column that they are coloured by; "" for none. */
const char *sl_document_get_color_column(SlDocument *self);
void sl_document_color_objects(SlDocument *self, const char *column);
