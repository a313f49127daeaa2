#include "core/engine/recipe.h"

#include <string.h>

#define INPUT_NAME "input"

struct SlRecipe {
    GPtrArray *steps, *notes;
    char *open_record;
};

static char **text_field(const SlParam *param, void *params)
{
    return (char **)((char *)params + param->offset);
}

static SlStep *step_new(const SlOp *op)
{
    SlStep *step = g_new0(SlStep, 1);
    step->op = op;
    step->params = g_malloc0(MAX(op->params_size, 1));
    for (int i = 0; i < op->param_count; i++)
        if (!sl_param_parse(&op->params[i], op->params[i].initial, step->params, NULL))
            g_critical("%s: the default of %s is invalid", op->id, op->params[i].key);
    return step;
}

static void *step_copy(const void *original, G_GNUC_UNUSED void *data)
{
    SlStep *step = g_memdup2(original, sizeof *step);
    step->name = g_strdup(step->name);
    step->from = g_strdup(step->from);
    step->params = g_memdup2(step->params, MAX(step->op->params_size, 1));
    for (int i = 0; i < step->op->param_count; i++) {
        const SlParam *param = &step->op->params[i];
        if (param->type == SL_PARAM_TEXT)
            *text_field(param, step->params) = g_strdup(sl_param_text(param, step->params));
    }
    return step;
}

static void step_free(void *data)
{
    SlStep *step = data;
    for (int i = 0; i < step->op->param_count; i++)
        if (step->op->params[i].type == SL_PARAM_TEXT)
            g_free(*text_field(&step->op->params[i], step->params));
    g_free(step->params);
    g_free(step->name);
    g_free(step->from);
    g_free(step);
}

static bool set_name(char **name, const char *key, const char *text, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(text + strspn(text, "@ \t\f\v\r\n")));
    if (strpbrk(word, "\r\n"))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: the text must be on one line"), key);
    if (g_str_equal(key, "as") && g_str_equal(word, INPUT_NAME))
        return sl_fail(error, SL_ERROR_USAGE, _("as: the name 'input' is taken by the input"));
    g_free(*name);
    *name = *word ? g_steal_pointer(&word) : NULL;
    return true;
}

bool sl_step_set(SlStep *step, const char *key, const char *text, GError **error)
{
    static const SlParam bypass = {
        .key = "bypass", .type = SL_PARAM_BOOLEAN, .offset = offsetof(SlStep, is_bypassed)};
    if (g_str_equal(key, "as"))
        return set_name(&step->name, key, text, error);
    if (g_str_equal(key, "from"))
        return set_name(&step->from, key, text, error);
    if (g_str_equal(key, bypass.key))
        return sl_param_parse(&bypass, text, step, error);
    const SlParam *param = sl_op_find_param(step->op, key, error);
    return param && sl_param_parse(param, text, step->params, error);
}

double sl_step_number(const SlStep *step, const char *key)
{
    return sl_param_number(sl_op_find_param(step->op, key, NULL), step->params);
}

const char *sl_step_text(const SlStep *step, const char *key)
{
    return sl_param_text(sl_op_find_param(step->op, key, NULL), step->params);
}

bool sl_step_equal(const SlStep *a, const SlStep *b)
{
    if (a->op != b->op || a->is_bypassed != b->is_bypassed || g_strcmp0(a->name, b->name) != 0 ||
        g_strcmp0(a->from, b->from) != 0)
        return false;
    for (int i = 0; i < a->op->param_count; i++) {
        g_autofree char *first = sl_param_format(&a->op->params[i], a->params);
        g_autofree char *second = sl_param_format(&a->op->params[i], b->params);
        if (!g_str_equal(first, second))
            return false;
    }
    return true;
}

SlRecipe *sl_recipe_new(void)
{
    SlRecipe *recipe = g_atomic_rc_box_new0(SlRecipe);
    recipe->steps = g_ptr_array_new_with_free_func(step_free);
    recipe->notes = g_ptr_array_new_with_free_func(step_free);
    return recipe;
}

SlRecipe *sl_recipe_copy(const SlRecipe *recipe)
{
    SlRecipe *copy = sl_recipe_new();
    g_ptr_array_extend(copy->steps, recipe->steps, step_copy, NULL);
    sl_recipe_copy_notes(copy, recipe);
    copy->open_record = g_strdup(recipe->open_record);
    return copy;
}

SlRecipe *sl_recipe_ref(SlRecipe *recipe)
{
    return g_atomic_rc_box_acquire(recipe);
}

static void clear_recipe(void *data)
{
    g_ptr_array_unref(((SlRecipe *)data)->steps);
    g_ptr_array_unref(((SlRecipe *)data)->notes);
    g_free(((SlRecipe *)data)->open_record);
}

void sl_recipe_unref(SlRecipe *recipe)
{
    g_atomic_rc_box_release_full(recipe, clear_recipe);
}

const char *sl_recipe_open_record(const SlRecipe *recipe)
{
    return recipe->open_record;
}

void sl_recipe_set_open_record(SlRecipe *recipe, const char *record)
{
    char *copy = g_strdup(record);
    g_free(recipe->open_record);
    recipe->open_record = copy;
}

int sl_recipe_length(const SlRecipe *recipe)
{
    return (int)recipe->steps->len;
}

SlStep *sl_recipe_step(const SlRecipe *recipe, int index)
{
    return recipe->steps->pdata[index];
}

int sl_recipe_count_notes(const SlRecipe *recipe)
{
    return (int)recipe->notes->len;
}

SlStep *sl_recipe_note(const SlRecipe *recipe, int index)
{
    return recipe->notes->pdata[index];
}

SlStep *sl_recipe_add_note(SlRecipe *recipe, const SlOp *kind)
{
    g_ptr_array_add(recipe->notes, step_new(kind));
    return sl_recipe_note(recipe, sl_recipe_count_notes(recipe) - 1);
}

void sl_recipe_remove_note(SlRecipe *recipe, int index)
{
    g_ptr_array_remove_index(recipe->notes, (guint)index);
}

void sl_recipe_copy_notes(SlRecipe *to, const SlRecipe *from)
{
    g_ptr_array_extend(to->notes, from->notes, step_copy, NULL);
}

static bool check_room(const SlRecipe *recipe, int more, GError **error)
{
    return sl_recipe_length(recipe) + more <= SL_RECIPE_MAX_STEPS ||
           sl_fail(error, SL_ERROR_USAGE, _("a recipe holds at most %d steps"),
                   SL_RECIPE_MAX_STEPS);
}

SlStep *sl_recipe_insert(SlRecipe *recipe, int index, const SlOp *op, GError **error)
{
    if (!check_room(recipe, 1, error))
        return NULL;
    SlStep *step = step_new(op);
    g_ptr_array_insert(recipe->steps, index, step);
    return step;
}

int sl_recipe_insert_with_needs(SlRecipe *recipe, int index, const SlOp *op, SlKind input_kind,
                                GError **error)
{
    bool needs_step =
        op->needs && input_kind != op->expects && !sl_kind_is_segmentation(input_kind);
    if (!check_room(recipe, 1 + needs_step, error))
        return -1;
    if (needs_step)
        sl_recipe_insert(recipe, index++, op->needs, NULL);
    sl_recipe_insert(recipe, index, op, NULL);
    return index;
}

void sl_recipe_remove(SlRecipe *recipe, int index)
{
    g_ptr_array_remove_index(recipe->steps, (guint)index);
}

void sl_recipe_move(SlRecipe *recipe, int from, int to)
{
    g_ptr_array_insert(recipe->steps, to, g_ptr_array_steal_index(recipe->steps, (guint)from));
}

bool sl_recipe_find_name(const SlRecipe *recipe, const char *name, int before, int *index)
{
    for (*index = before - 1; *index >= 0; (*index)--)
        if (g_strcmp0(sl_recipe_step(recipe, *index)->name, name) == 0)
            return true;
    return g_str_equal(name, INPUT_NAME);
}

static bool check_reference(const SlRecipe *recipe, int index, const char *key, const char *name,
                            GError **error)
{
    int found;
    return sl_recipe_find_name(recipe, name, index, &found) ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: %s: no earlier step is named '%s'"),
                   sl_recipe_step(recipe, index)->op->id, key, name);
}

bool sl_recipe_check_step_names(const SlRecipe *recipe, int index, GError **error)
{
    const SlStep *step = sl_recipe_step(recipe, index);
    int found;
    if (step->name && sl_recipe_find_name(recipe, step->name, index, &found))
        return sl_fail(error, SL_ERROR_USAGE, _("%s: as: an earlier step is already named '%s'"),
                       step->op->id, step->name);
    if (step->from && !check_reference(recipe, index, "from", step->from, error))
        return false;
    for (int i = 0; i < step->op->param_count && !step->is_bypassed; i++) {
        const SlParam *param = &step->op->params[i];
        if (sl_param_role(param, step->params) != SL_TEXT_IMAGE)
            continue;
        const char *text = sl_param_text(param, step->params);
        if (*text == '@' && !check_reference(recipe, index, param->key, text + 1, error))
            return false;
    }
    return true;
}

bool sl_recipe_check_names(const SlRecipe *recipe, GError **error)
{
    for (int i = 0; i < sl_recipe_length(recipe); i++)
        if (!sl_recipe_check_step_names(recipe, i, error))
            return false;
    return true;
}

int sl_recipe_common_steps(const SlRecipe *a, const SlRecipe *b)
{
    int count = 0;
    while (count < MIN(sl_recipe_length(a), sl_recipe_length(b)) &&
           sl_step_equal(sl_recipe_step(a, count), sl_recipe_step(b, count)))
        count++;
    return count;
}

bool sl_recipe_equal(const SlRecipe *a, const SlRecipe *b)
{
    if (a->notes->len != b->notes->len)
        return false;
    for (int i = 0; i < sl_recipe_count_notes(a); i++)
        if (!sl_step_equal(sl_recipe_note(a, i), sl_recipe_note(b, i)))
            return false;
    return sl_recipe_length(a) == sl_recipe_length(b) &&
           sl_recipe_common_steps(a, b) == sl_recipe_length(a);
}
