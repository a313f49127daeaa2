/* The controls for one parameter of one step, made from its declaration alone. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

#define SL_TYPE_PARAM_EDITOR (sl_param_editor_get_type())
G_DECLARE_FINAL_TYPE(SlParamEditor, sl_param_editor, SL, PARAM_EDITOR, GtkBox)

/* `as` and `from`, which every step has, as text parameters. */
extern const SlParam sl_name_param, sl_from_param;

/* The widget's name is the parameter's key. */
GtkWidget *sl_param_editor_new(SlDocument *document, int step, const SlParam *param);

/* Shows the value in the recipe, and the hints of the latest frame. */
void sl_param_editor_update(SlParamEditor *self);
