#include "core/stream/report.h"

#include "core/data/findings.h"
#include "core/stream/json.h"

#include <math.h>

static void add_step(JsonBuilder *json, const SlStep *step, const SlFindings *findings)
{
    json_builder_begin_object(json);
    json_builder_add_string_value(json_builder_set_member_name(json, "op"), step->op->id);
    json_builder_add_string_value(json_builder_set_member_name(json, "backend"),
                                  findings->diagnostics.ran_on_cuda ? "cuda" : "cpu");
    json_builder_add_double_value(json_builder_set_member_name(json, "ms"),
                                  findings->diagnostics.ms);
    json_builder_begin_object(json_builder_set_member_name(json, "values"));
    for (guint i = 0; i < findings->results.values->len; i++) {
        SlNamedValue named = g_array_index(findings->results.values, SlNamedValue, i);
        if (!isfinite(named.value))
            continue;
        json_builder_set_member_name(json, named.name);
        if (named.value == floor(named.value) && fabs(named.value) < 0x1p53)
            json_builder_add_int_value(json, (gint64)named.value);
        else
            json_builder_add_double_value(json, named.value);
    }
    json_builder_end_object(json);
    json_builder_end_object(json);
}

char *sl_report_format(const SlRecipe *recipe, const GPtrArray *findings)
{
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    json_builder_begin_array(json_builder_set_member_name(json, "steps"));
    for (guint step = 0; step < findings->len; step++)
        if (findings->pdata[step])
            add_step(json, sl_recipe_step(recipe, (int)step), findings->pdata[step]);
    json_builder_end_array(json);
    json_builder_end_object(json);
    return sl_json_format(json);
}
