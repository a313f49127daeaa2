/* `ops`: the registry as a list, as help for one operation, as JSON and as reference pages. */
#include "core/data/number.h"
#include "core/engine/op.h"
#include "core/ops/registry.h"
#include "core/ops/search.h"
#include "ui/cli/commands.h"
#include "ui/cli/ops-pages.h"
#include "ui/cli/options.h"
#include "ui/cli/print.h"

#include <stdio.h>
#include <stdlib.h>

static void print_list_heading(const char *title)
{
    puts(title);
}

static void print_list_row(const SlOp *op)
{
    printf("  %-19s %s\n", op->id, _(op->summary));
}

/* False if there is none. */
static bool print_matches(const char *text)
{
    g_autoptr(GArray) matches = sl_op_search(text);
    for (guint i = 0; i < matches->len; i++) {
        const SlOpMatch *match = &g_array_index(matches, SlOpMatch, i);
        g_autofree char *step = sl_op_match_format(match);
        printf("%-28s %s\n", step, _(match->op->summary));
    }
    return matches->len > 0;
}

static void print_help(const SlOp *op)
{
    printf("%s: %s\n\n%s\n", op->id, _(op->summary), _(op->help));
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        g_autofree char *values = sl_cli_describe_values(param);
        printf("\n  %s=%s (%s)\n      %s\n", param->key, param->initial, values, _(param->help));
    }
}

static void add_default(JsonBuilder *json, const SlParam *param)
{
    double number;
    if (sl_cli_is_numeric(param) && sl_number_parse(param->initial, &number))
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
    if (sl_cli_is_numeric(param)) {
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
    sl_json_set_text(json, "not_finite", sl_cli_nan_rule_name(op->nan_rule));
    sl_json_set_text(json, "example", sl_op_example(op));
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
    const char *as_json = NULL, *as_markdown = NULL, *as_nan_page = NULL;
    const SlCliFlag flags[] = {
        SL_CLI_JSON_FLAG(as_json),
        {"--markdown", NULL, N_("Print the reference page of all operations"), &as_markdown, NULL},
        {"--not-finite", NULL, N_("Print the reference page on NaN and infinity"), &as_nan_page,
         NULL},
    };
    const SlCliSyntax syntax = {
        N_("ops [NAME] [FLAG...]"),
        N_("Lists the operations, or one operation's parameters, ranges and defaults. Any other "
           "word, such as erode or FBP, lists the steps that it may mean."),
        flags, G_N_ELEMENTS(flags)};
    g_autoptr(GError) error = NULL;
    g_autofree const char **words = sl_cli_parse(&syntax, argc, argv, &error);
    if (!words || !sl_cli_check_at_most(words, as_markdown || as_nan_page ? 0 : 1, &error))
        return sl_cli_fail(error);
    const SlOp *op = words[0] ? sl_op_find(words[0], &error) : NULL;
    if (error)
        return !as_json && print_matches(words[0]) ? EXIT_SUCCESS : sl_cli_fail(error);

    if (as_json)
        print_json(op);
    else if (as_markdown)
        sl_cli_print_operations_page();
    else if (as_nan_page)
        sl_cli_print_not_finite_page();
    else if (op)
        print_help(op);
    else
        sl_cli_print_by_family(print_list_heading, print_list_row);
    return EXIT_SUCCESS;
}
