#include "ui/gtk/steps/param-menu.h"

#include "ui/gtk/document/gating.h"
#include "ui/gtk/steps/param-editor.h"
#include "ui/gtk/widgets/table-rows.h"

static bool takes_result(const SlParam *param)
{
    return param == &sl_from_param || (param->role && param->role("@input") == SL_TEXT_IMAGE);
}

/* A text with a check is a formula. */
static bool takes_column(const SlParam *param)
{
    return param->names_columns && !param->check;
}

bool sl_param_has_menu(const SlParam *param)
{
    return param->choices || takes_result(param) || takes_column(param);
}

/* The menu owns it. */
static GMenu *add_section(GMenu *menu, const char *title)
{
    g_autoptr(GMenu) section = g_menu_new();
    g_menu_append_section(menu, title, G_MENU_MODEL(section));
    return section;
}

static void add_shapes(GMenu *section)
{
    sl_menu_add(section, _("Rectangle"), "param.draw", g_variant_new_int32(SL_OUTLINE_RECT));
    sl_menu_add(section, _("Ellipse"), "param.draw", g_variant_new_int32(SL_OUTLINE_ELLIPSE));
    sl_menu_add(section, _("Polygon"), "param.draw", g_variant_new_int32(SL_OUTLINE_POLYGON));
}

/* Empty if the step has none. */
static const char *mask_of(const SlStep *step)
{
    for (int i = 0; i < step->op->param_count; i++)
        if (step->op->params[i].is_mask)
            return sl_param_text(&step->op->params[i], step->params);
    return "";
}

static void add_earlier_masks(GMenu *section, SlDocument *document, int before)
{
    for (int index = 0; index < before; index++) {
        const char *text = mask_of(sl_model_get_step(document->model, index));
        g_autofree char *label = sl_step_caption(document, index);
        if (*text && g_utf8_validate(text, -1, NULL))
            sl_menu_add(section, label, "param.preset", g_variant_new_string(text));
    }
}

static void add_results(GMenu *section, SlDocument *document, int before)
{
    sl_menu_add(section, _("Input"), "param.use-step", g_variant_new_int32(SL_STEP_INPUT));
    for (int step = 0; step < before; step++) {
        const char *name = sl_model_get_step(document->model, step)->name;
        g_autofree char *caption = sl_step_caption(document, step);
        g_autoptr(GString) label = g_string_new(caption);
        if (name && g_utf8_validate(name, -1, NULL))
            g_string_append_printf(label, " (%s)", name);
        sl_menu_add(section, label->str, "param.use-step", g_variant_new_int32(step));
    }
}

GMenuModel *sl_param_menu_new(SlDocument *document, int step, const SlParam *param)
{
    GMenu *menu = g_menu_new();
    GMenu *presets = add_section(menu, NULL);
    if (!param->initial || !*param->initial)
        sl_menu_add(presets, param->placeholder ? _(param->placeholder) : _("None"), "param.preset",
                    g_variant_new_string(""));
    for (const char *const *preset = param->choices; preset && *preset; preset++)
        sl_menu_add(presets, *preset, "param.preset", g_variant_new_string(*preset));
    const SlTable *table = takes_column(param) ? sl_document_table_up_to(document, step - 1) : NULL;
    if (table)
        sl_menu_add_columns(menu, table, "param.preset");
    if (param->takes_outline) {
        add_shapes(add_section(menu, _("Draw on the Picture")));
        add_earlier_masks(add_section(menu, _("Same Mask As")), document, step);
    }
    if (takes_result(param))
        add_results(add_section(menu, _("Earlier Result")), document, step);
    return G_MENU_MODEL(menu);
}
