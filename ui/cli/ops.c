/* `ops`: the registry as a list, as help for one operation, as JSON and as the reference page. */
#include "core/data/number.h"
#include "core/engine/op.h"
#include "ui/cli/commands.h"
#include "ui/cli/options.h"
#include "ui/cli/print.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_numeric(const SlParam *param)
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

/* What may be typed for the parameter, as "0 to 100 px, or auto". */
static char *describe_values(const SlParam *param)
{
    GString *text = g_string_new(NULL);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        g_string_append_printf(text, "%s%s", text->len > 0 ? ", " : "", *choice);
    if (is_numeric(param))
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

/* Calls `print_op` for each operation, with `print_family` before the first of each family. */
static void print_by_family(void (*print_family)(const char *title), void (*print_op)(const SlOp *))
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

static void print_list_heading(const char *title)
{
    puts(title);
}

static void print_list_row(const SlOp *op)
{
    printf("  %-14s %s\n", op->id, _(op->summary));
}

static void print_help(const SlOp *op)
{
    printf("%s: %s\n\n%s\n", op->id, _(op->summary), _(op->help));
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        g_autofree char *values = describe_values(param);
        printf("\n  %s=%s (%s)\n      %s\n", param->key, param->initial, values, _(param->help));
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
        g_autofree char *values = describe_values(param);
        g_autofree char *meaning = escape_markdown(param->help);
        printf("| `%s` | %s%s%s | %s | %s |\n", param->key, tick, param->initial, tick, values,
               meaning);
    }
}

static void print_markdown(void)
{
    (void)setlocale(LC_MESSAGES, "C"); /* the page is English wherever it is generated */
    puts("# Operations\n\n"
         "<!-- Generated from the operations' declarations by ./dev docs. -->\n\n"
         "Every step also takes `as=`, `from=` and `bypass=`: see "
         "[the command line](command-line.md#steps).");
    print_by_family(print_markdown_heading, print_markdown_section);
}

static void add_default(JsonBuilder *json, const SlParam *param)
{
    double number;
    if (is_numeric(param) && sl_number_parse(param->initial, &number))
        sl_json_set_number(json, "default", number);
    else if (param->type == SL_PARAM_BOOLEAN)
        sl_json_set_boolean(json, "default", g_str_equal(param->initial, "true"));
    else
        sl_json_set_text(json, "default", param->initial);
}

static void add_param(JsonBuilder *json, const SlParam *param)
{
    json_builder_begin_object(json);
    sl_json_set_text(json, "name", param->key);
    sl_json_set_text(json, "type", sl_param_type_name(param));
    add_default(json, param);
    if (is_numeric(param)) {
        sl_json_set_number(json, "min", param->min);
        sl_json_set_number(json, "max", param->max);
    }
    if (param->choices) {
        sl_json_begin_array(json, "choices");
        for (const char *const *choice = param->choices; *choice; choice++)
            json_builder_add_string_value(json, *choice);
        json_builder_end_array(json);
    }
    sl_json_set_boolean(json, "auto", param->allows_auto);
    sl_json_set_text(json, "unit", param->unit);
    sl_json_set_text(json, "help", param->help);
    json_builder_end_object(json);
}

static void add_op(JsonBuilder *json, const SlOp *op)
{
    json_builder_begin_object(json);
    sl_json_set_text(json, "name", op->id);
    sl_json_set_number(json, "version", op->version);
    sl_json_set_text(json, "family", sl_family_title(op->family));
    sl_json_set_text(json, "summary", op->summary);
    sl_json_set_text(json, "help", op->help);
    sl_json_begin_array(json, "parameters");
    for (int i = 0; i < op->param_count; i++)
        add_param(json, &op->params[i]);
    json_builder_end_array(json);
    json_builder_end_object(json);
}

/* One operation as an object, or all of them as an array if `op` is NULL. */
static void print_json(const SlOp *op)
{
    g_autoptr(JsonBuilder) json = json_builder_new();
    if (op) {
        add_op(json, op);
    } else {
        json_builder_begin_array(json);
        for (int i = 0; i < sl_op_count(); i++)
            add_op(json, sl_op_get(i));
        json_builder_end_array(json);
    }
    sl_json_print(json);
}

int sl_cli_ops(int argc, char **argv)
{
    const char *as_json = NULL, *as_markdown = NULL;
    const SlCliFlag flags[] = {
        SL_CLI_JSON_FLAG(as_json),
        {"--markdown", NULL, N_("Print the reference page of all operations"), &as_markdown, NULL},
    };
    const SlCliSyntax syntax = {
        N_("ops [NAME] [FLAG...]"),
        N_("Lists the operations, or one operation's parameters, ranges and defaults."), flags,
        G_N_ELEMENTS(flags)};
    g_autoptr(GError) error = NULL;
    g_autofree const char **words = sl_cli_parse(&syntax, argc, argv, &error);
    if (!words || !sl_cli_check_at_most(words, as_markdown ? 0 : 1, &error))
        return sl_cli_fail(error);
    const SlOp *op = words[0] ? sl_op_find(words[0], &error) : NULL;
    if (error)
        return sl_cli_fail(error);

    if (as_json)
        print_json(op);
    else if (as_markdown)
        print_markdown();
    else if (op)
        print_help(op);
    else
        print_by_family(print_list_heading, print_list_row);
    return EXIT_SUCCESS;
}
