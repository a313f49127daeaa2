#include "core/recipe/recipe-words.h"

#include "core/engine/notes.h"
#include "core/ops/registry.h"

#include <string.h>

static bool apply_setting(SlStep *step, const char *word, GHashTable *keys_set, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    if (!step)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: a step must come before its parameters"),
                       word);
    if (sl_note_find(step->op->id) && !sl_op_find_param(step->op, parts[0], error))
        return false;
    bool is_set = g_hash_table_add(keys_set, g_strdup(parts[0]))
                      ? sl_step_set(step, parts[0], parts[1], error)
                      : sl_fail(error, SL_ERROR_USAGE, _("%s: given twice"), parts[0]);
    if (!is_set)
        g_prefix_error(error, "%s: ", step->op->id);
    return is_set;
}

bool sl_recipe_append_words(SlRecipe *recipe, const char *const *words, GError **error)
{
    g_autoptr(GHashTable) keys_set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    SlStep *step = NULL;
    for (; *words; words++) {
        if (strchr(*words, '=')) {
            if (!apply_setting(step, *words, keys_set, error))
                return false;
            continue;
        }
        const SlOp *note = sl_note_find(*words), *op = note ? NULL : sl_op_find(*words, error);
        step = note ? sl_recipe_add_note(recipe, note)
               : op ? sl_recipe_insert(recipe, sl_recipe_length(recipe), op, error)
                    : NULL;
        if (!step)
            return false;
        g_hash_table_remove_all(keys_set);
    }
    return true;
}
