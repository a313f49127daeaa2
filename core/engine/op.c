#include "core/engine/op.h"

const char *sl_op_example(const SlOp *op)
{
    return op->example ? op->example : op->id;
}

const SlParam *sl_op_find_param(const SlOp *op, const char *key, GError **error)
{
    for (int i = 0; i < op->param_count; i++)
        if (g_str_equal(op->params[i].key, key))
            return &op->params[i];

    g_autoptr(GString) keys = g_string_new(NULL);
    for (int i = 0; i < op->param_count; i++)
        g_string_append_printf(keys, "%s, ", op->params[i].key);
    sl_fail(error, SL_ERROR_USAGE, _("%s: no such parameter; there are %sas, from and bypass"), key,
            keys->str);
    return NULL;
}

const char *sl_family_title(SlFamily family)
{
    static const char *const titles[SL_FAMILY_COUNT] = {
        [SL_FAMILY_FILTER] = N_("Filter"),         [SL_FAMILY_DETECT] = N_("Detect"),
        [SL_FAMILY_SEGMENT] = N_("Segment"),       [SL_FAMILY_TOMOGRAPHY] = N_("Tomography"),
        [SL_FAMILY_GEOMETRY] = N_("Geometry"),     [SL_FAMILY_MEASURE] = N_("Measure"),
        [SL_FAMILY_SIMULATION] = N_("Simulation"),
    };
    return titles[family];
}

const SlParam *sl_op_channel_param(const SlOp *op)
{
    for (int i = 0; i < op->param_count; i++)
        if (op->params[i].is_channel)
            return &op->params[i];
    return NULL;
}
