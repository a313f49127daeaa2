#include "ui/gtk/steps/step-summary.h"

#include "ui/gtk/widgets/track.h"

#define MIN_SETTINGS 2
#define MAX_TEXT 18

static char *describe_value(const SlParam *param, const SlStep *step, const SlFindings *findings)
{
    const SlHint *hint = findings ? sl_findings_hint(findings, param->key) : NULL;
    double number = sl_param_number(param, step->params);
    if (param->type == SL_PARAM_BOOLEAN)
        return g_strdup(number != 0 ? _("on") : _("off"));
    if (param->type == SL_PARAM_REAL || param->type == SL_PARAM_INTEGER) {
        number = isnan(number) && hint ? hint->value[0] : number;
        return g_strdup(isnan(number) ? "auto" : sl_number_format_digits(number, 5).text);
    }
    g_autofree char *text = sl_param_format(param, step->params);
    g_autofree char *shown = sl_param_role(param, step->params) == SL_TEXT_LITERAL
                                 ? g_utf8_make_valid(text, -1)
                                 : g_filename_display_basename(text);
    if (g_utf8_strlen(shown, -1) <= MAX_TEXT)
        return g_steal_pointer(&shown);
    *g_utf8_offset_to_pointer(shown, MAX_TEXT - 1) = '\0';
    return g_strconcat(shown, "…", NULL);
}

static bool is_changed(const SlParam *param, const SlStep *step)
{
    g_autofree char *text = sl_param_format(param, step->params);
    double initial;
    return param->type != SL_PARAM_TEXT && param->type != SL_PARAM_CHOICE &&
                   sl_number_parse(param->initial, &initial)
               ? initial != sl_param_number(param, step->params)
               : !g_str_equal(text, param->initial);
}

/* Strokes and models are no reading matter. */
static bool is_legible(const SlParam *param, const SlStep *step)
{
    return sl_param_applies(param, step->params) &&
           !(step->op->hooks.paint && param->type == SL_PARAM_TEXT &&
             sl_param_role(param, step->params) == SL_TEXT_LITERAL);
}

char *sl_step_describe_settings(const SlStep *step, const SlFindings *findings)
{
    GString *text = g_string_new(NULL);
    int count = 0;
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        g_autofree char *value =
            is_legible(param, step) ? describe_value(param, step, findings) : NULL;
        if (!value || !*value ||
            !(is_changed(param, step) || (count < MIN_SETTINGS && !param->is_advanced)))
            continue;
        g_string_append_printf(text, "%s%s\u00a0%s", count++ > 0 ? " · " : "", _(param->label),
                               value);
    }
    return g_string_free(text, FALSE);
}
