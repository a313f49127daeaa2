#include "ui/cli/ops-pages.h"

#include "core/data/number.h"
#include "core/ops/registry.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>

#define GENERATED "<!-- Generated from the operations' declarations by ./dev docs. -->\n\n"

bool sl_cli_is_numeric(const SlParam *param)
{
    return param->type == SL_PARAM_REAL || param->type == SL_PARAM_INTEGER;
}

static void append_range(GString *text, const SlParam *param)
{
    SlNumberText min = sl_number_format(param->min), max = sl_number_format(param->max);
    if (isfinite(param->min) && isfinite(param->max))
        g_string_append_printf(text, _("%s to %s"), min.text, max.text);
    else if (isfinite(param->min))
        g_string_append_printf(text, _("%s or more"), min.text);
    else if (isfinite(param->max))
        g_string_append_printf(text, _("%s or less"), max.text);
    else
        g_string_append(text, _("any number"));
    if (param->unit)
        g_string_append_printf(text, " %s", _(param->unit));
}

char *sl_cli_describe_values(const SlParam *param)
{
    GString *text = g_string_new(NULL);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", *choice);
    if (sl_cli_is_numeric(param))
        append_range(text, param);
    else if (param->type == SL_PARAM_BOOLEAN)
        g_string_append(text, "true, false");
    else if (param->type == SL_PARAM_POINT)
        g_string_append(text, "X,Y");
    else if (param->type == SL_PARAM_TEXT)
        g_string_append(text, text->len > 0 ? _(", or text") : _("text"));
    if (param->allows_auto)
        g_string_append(text, _(", or auto"));
    return g_string_free(text, FALSE);
}

void sl_cli_print_by_family(void (*print_family)(const char *title), void (*print_op)(const SlOp *))
{
    for (SlFamily family = 0; family < SL_FAMILY_COUNT; family++) {
        bool is_first = true;
        for (int i = 0; i < sl_op_count(); i++) {
            if (sl_op_get(i)->family != family)
                continue;
            if (is_first)
                print_family(_(sl_family_title(family)));
            is_first = false;
            print_op(sl_op_get(i));
        }
    }
}

/* Keeps Markdown from reading the text as emphasis, markup or the end of a cell. */
static char *escape_markdown(const char *text)
{
    GString *escaped = g_string_new(NULL);
    bool is_code = false;
    for (; *text; text++) {
        is_code ^= *text == '`';
        if (*text == '|' || (!is_code && (*text == '*' || *text == '<')))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, FALSE);
}

static void print_markdown_heading(const char *title)
{
    printf("\n## %s\n", title);
}

static void print_markdown_section(const SlOp *op)
{
    g_autofree char *help = escape_markdown(op->help);
    printf("\n### %s\n\n%s\n\n%s\n", op->id, op->summary, help);
    if (op->param_count > 0)
        puts("\n| parameter | default | values | meaning |\n|---|---|---|---|");
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        const char *tick = *param->initial ? "`" : "";
        g_autofree char *values = sl_cli_describe_values(param);
        g_autofree char *meaning = escape_markdown(param->help);
        printf("| `%s` | %s%s%s | %s | %s |\n", param->key, tick, param->initial, tick, values,
               meaning);
    }
}

void sl_cli_print_operations_page(void)
{
    (void)setlocale(LC_MESSAGES, "C"); /* the page is English wherever it is generated */
    puts("# Operations\n\n" GENERATED "Every step also takes `as=`, `from=` and `bypass=`: see "
         "[the command line](command-line.md#steps).");
    sl_cli_print_by_family(print_markdown_heading, print_markdown_section);
}

static const struct {
    const char *name, *meaning;
} nan_rules[SL_NAN_RULE_COUNT] = {
    [SL_NAN_SPREADS] = {"spreads", "By IEEE arithmetic, into the results that depend on that "
                                   "sample and no others, also where an FFT does the work"},
    [SL_NAN_STAYS] = {"stays", "NaN stays in its place, and the other pixels are computed without "
                               "it. An infinity is a value beyond all others"},
    [SL_NAN_RANKS_HIGHEST] = {"ranks highest", "NaN sorts above infinity"},
    [SL_NAN_BACKGROUND] = {"background",
                           "NaN counts as 0, and an infinity as any other value that is not 0"},
    [SL_NAN_LEFT_OUT] = {"left out", "The sample is in no fit, sum or detection"},
    [SL_NAN_COMPARED] =
        {"compared",
         "NaN is left out. An infinity is compared like any value, but sets no automatic level"},
    [SL_NAN_REPLACED] = {"replaced",
                         "By a finite value, with a warning or a count among the step's values"},
    [SL_NAN_REFUSED] = {"refused", "Every result would be lost, so the step fails and says why"},
};

const char *sl_cli_nan_rule_name(SlNanRule rule)
{
    return nan_rules[rule].name;
}

static void print_nan_rule(SlNanRule rule)
{
    printf("| **%s** | %s |", nan_rules[rule].name, nan_rules[rule].meaning);
    for (int i = 0, count = 0; i < sl_op_count(); i++)
        if (sl_op_get(i)->nan_rule == rule)
            printf("%s `%s`", count++ > 0 ? "," : "", sl_op_get(i)->id);
    puts(" |");
}

void sl_cli_print_not_finite_page(void)
{
    puts(
        "# NaN and infinity\n\n" GENERATED
        "Each operation has one rule for samples that are not finite, the same on both back ends.\n"
        "[Operations](operations.md) has the details.\n\n"
        "| rule | meaning | operations |\n|---|---|---|");
    for (SlNanRule rule = SL_NAN_UNDECLARED + 1; rule < SL_NAN_RULE_COUNT; rule++)
        print_nan_rule(rule);
    putchar('\n');
    for (int i = 0; i < sl_op_count(); i++)
        if (sl_op_get(i)->nan_remark)
            printf("- `%s` %s.\n", sl_op_get(i)->id, sl_op_get(i)->nan_remark);
    puts("\n"
         "To choose a value yourself, put `expression 'formula=isfinite(v) ? v : 0'` before the "
         "step.\n"
         "\n"
         "A picture's range and histogram come from its finite samples. NaN is drawn in magenta, "
         "and the\n"
         "infinities in the colours at the ends of the map.\n"
         "\n"
         "Float files keep all three. Integer output refuses them, unless a range is given: NaN "
         "then becomes 0,\n"
         "and the infinities are clipped. A table has `nan` and `inf`; a report leaves such a "
         "value out.");
}
