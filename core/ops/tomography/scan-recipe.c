#include "core/ops/tomography/scan-recipe.h"

extern const SlOp sl_op_flat_field, sl_op_minus_log, sl_op_remove_stripes, sl_op_reconstruct;

SlRecipe *sl_scan_recipe_new(const SlImageInfo *scan, const char **message)
{
    SlRecipe *recipe = sl_recipe_new();
    if (scan->flats)
        sl_recipe_insert(recipe, 0, &sl_op_flat_field, NULL);
    const SlOp *const rest[] = {&sl_op_minus_log, &sl_op_remove_stripes, &sl_op_reconstruct};
    for (size_t i = 0; i < G_N_ELEMENTS(rest); i++)
        sl_recipe_insert(recipe, sl_recipe_length(recipe), rest[i], NULL);
    *message = scan->flats ? _("Added the usual steps for a scan")
                           : _("Added the usual steps for a scan without flat fields. "
                               "Bypass Minus log if it holds attenuation already.");
    return recipe;
}
