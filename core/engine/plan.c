#include "core/engine/plan.h"

#include "core/io/open.h"
#include "core/io/text.h"

#include <glib/gstdio.h>

#define MAX_OPEN_FILES 16

typedef struct {
    char *path;
    GStatBuf status;
    SlSource *source;
} OpenFile;

struct SlOpenFiles {
    GPtrArray *files; /* the last used at the end */
};

typedef struct {
    void *data;
    GDestroyNotify destroy;
} Kept;

typedef struct {
    const SlNode *node;
    GError *error;
    int culprit;
} Outcome;

struct SlPlan {
    SlRecipe *recipe;
    SlOpenFiles *files;
    SlFitter fitter;
    GPtrArray *nodes;
    GArray *kept;
    Outcome *outcomes; /* the input's, then each step's */
};

static void free_open_file(void *data)
{
    OpenFile *file = data;
    sl_source_unref(file->source);
    g_free(file->path);
    g_free(file);
}

SlOpenFiles *sl_open_files_new(void)
{
    SlOpenFiles *files = g_new(SlOpenFiles, 1);
    files->files = g_ptr_array_new_with_free_func(free_open_file);
    return files;
}

void sl_open_files_free(SlOpenFiles *files)
{
    g_ptr_array_unref(files->files);
    g_free(files);
}

static bool is_same_file(const GStatBuf *a, const GStatBuf *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

static SlSource *open_file(GPtrArray *files, const char *path, GError **error)
{
    GStatBuf status = {0};
    (void)g_stat(path, &status); /* a sample has no file, and opening reports a missing one */
    for (guint i = 0; i < files->len; i++) {
        OpenFile *file = files->pdata[i];
        if (g_str_equal(file->path, path) && is_same_file(&file->status, &status)) {
            g_ptr_array_add(files, g_ptr_array_steal_index(files, i));
            return file->source;
        }
    }
    SlSource *source = sl_source_open(path, NULL, error);
    if (!source)
        return NULL;
    if (files->len == MAX_OPEN_FILES)
        g_ptr_array_remove_index(files, 0);
    g_ptr_array_add(files,
                    g_memdup2(&(OpenFile){g_strdup(path), status, source}, sizeof(OpenFile)));
    return source;
}

static Outcome *outcome_of(const SlPlan *plan, int step)
{
    return &plan->outcomes[step + 1];
}

void *sl_node_keep(SlNode *node, void *data, GDestroyNotify destroy)
{
    g_array_append_vals(node->plan->kept, &(Kept){data, destroy}, 1);
    return data;
}

void *sl_node_allocate(SlNode *node, size_t count, size_t item_size)
{
    return sl_node_keep(node, g_malloc0_n(count, item_size), g_free);
}

static SlNode *add_node(SlPlan *plan)
{
    SlNode *node = g_new0(SlNode, 1);
    node->plan = plan;
    node->step = SL_STEP_INPUT;
    node->space = node;
    g_ptr_array_add(plan->nodes, node);
    return node;
}

static SlNode *add_source(SlPlan *plan, SlSource *source)
{
    SlNode *node = add_node(plan);
    node->source = sl_node_keep(node, sl_source_ref(source), (GDestroyNotify)sl_source_unref);
    node->info = source->info;
    node->key = node->lineage = sl_key_mix((SlKey){0}, &source->serial, sizeof source->serial);
    return node;
}

static void mix_into_keys(SlNode *node, const void *bytes, size_t size)
{
    node->key = sl_key_mix(node->key, bytes, size);
    node->fit_key = sl_key_mix(node->fit_key, bytes, size);
    node->resume_key = sl_key_mix(node->resume_key, bytes, size);
}

static void set_keys(SlNode *node)
{
    const SlOp *op = node->op;
    node->lineage = sl_key_mix_text(node->input->lineage, op->id);
    node->key = sl_key_mix_text(node->input->key, op->id);
    node->fit_key = sl_key_mix_text(node->key, "fit");
    node->resume_key = sl_key_mix_text(node->key, "resume");
    for (int i = 0; i < op->param_count; i++) {
        const SlParam *param = &op->params[i];
        g_autofree char *value = sl_param_format(param, node->params);
        node->key = sl_key_mix_text(node->key, value);
        if (!param->skips_fit)
            node->fit_key = sl_key_mix_text(node->fit_key, value);
        if (param->is_resumed)
            node->iterations = (int64_t)sl_param_number(param, node->params);
        else
            node->resume_key = sl_key_mix_text(node->resume_key, value);
    }
}

static SlNode *add_operation(SlPlan *plan, const SlOp *op, const void *params, int step,
                             const SlNode *input, GError **error)
{
    SlNode *node = add_node(plan);
    node->op = op;
    node->params = params;
    node->step = step;
    node->input = input;
    node->info = input->info;
    /* Unless prepare() says otherwise, what comes of labels or a mask is plain values. */
    if (node->info.kind == SL_KIND_LABELS || node->info.kind == SL_KIND_MASK)
        node->info.kind = SL_KIND_INTENSITY;
    set_keys(node);
    if (op->prepare && !op->prepare(node, error)) {
        g_prefix_error(error, "%s: ", op->id);
        return NULL;
    }
    SlShape shape = node->info.shape, before = input->info.shape;
    if (!sl_shape_check(shape, op->id, error))
        return NULL;
    if (!node->moves_pixels && shape.x == before.x && shape.y == before.y && shape.z == before.z) {
        node->space = input->space;
        node->needs_whole_sinograms |= input->needs_whole_sinograms;
    }
    return node;
}

static const SlNode *depend_on(SlNode *node, const SlNode *other)
{
    if (other)
        mix_into_keys(node, &other->key, sizeof other->key);
    return other;
}

const SlNode *sl_node_open_source(SlNode *node, SlSource *source)
{
    return depend_on(node, add_source(node->plan, source));
}

const SlNode *sl_node_open_image(SlNode *node, const char *key, const char *text, GError **error)
{
    SlPlan *plan = node->plan;
    if (*text == '@') {
        int step;
        if (sl_recipe_find_name(plan->recipe, text + 1, node->step, &step) &&
            sl_plan_node(plan, step))
            return depend_on(node, sl_plan_node(plan, step));
        const GError *cause = sl_plan_error(plan, step, NULL);
        sl_fail(error, SL_ERROR_DATA, "%s: %s: %s", key, text, cause ? cause->message : "");
        return NULL;
    }
    SlSource *source = open_file(plan->files->files, text, error);
    if (!source) {
        g_prefix_error(error, "%s: ", key);
        return NULL;
    }
    return sl_node_open_source(node, source);
}

const char *sl_node_read_text(SlNode *node, const char *key, const char *path, GError **error)
{
    char *text = sl_text_read(path, error);
    if (!text) {
        g_prefix_error(error, "%s: ", key);
        return NULL;
    }
    mix_into_keys(node, text, strlen(text));
    return sl_node_keep(node, text, g_free);
}

const SlNode *sl_node_derive(SlNode *node, const SlOp *op, const SlNode *input, GError **error)
{
    return depend_on(node, add_operation(node->plan, op, NULL, SL_STEP_INPUT, input, error));
}

size_t sl_node_memory_budget(const SlNode *node)
{
    return node->plan->fitter.memory_budget;
}

bool sl_node_fit(SlNode *node, void *copy, size_t size, GError **error)
{
    return node->plan->fitter.fit(node->plan->fitter.data, node, copy, size, error);
}

static void plan_step(SlPlan *plan, int index)
{
    const SlStep *step = sl_recipe_step(plan->recipe, index);
    Outcome *outcome = outcome_of(plan, index);
    outcome->culprit = index;
    if (!sl_recipe_check_step_names(plan->recipe, index, &outcome->error))
        return;
    int from = index - 1;
    if (step->from)
        sl_recipe_find_name(plan->recipe, step->from, index, &from);
    const Outcome *before = outcome_of(plan, from);
    if (!before->node)
        outcome->culprit = before->culprit;
    else if (step->is_bypassed)
        outcome->node = before->node;
    else
        outcome->node =
            add_operation(plan, step->op, step->params, index, before->node, &outcome->error);
}

SlPlan *sl_plan_new(SlSource *input, SlRecipe *recipe, SlOpenFiles *files, SlFitter fitter)
{
    SlPlan *plan = g_new(SlPlan, 1);
    plan->fitter = fitter;
    plan->recipe = sl_recipe_ref(recipe);
    plan->files = files;
    plan->nodes = g_ptr_array_new_with_free_func(g_free);
    plan->kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    plan->outcomes = g_new0(Outcome, sl_recipe_length(recipe) + 1);
    *outcome_of(plan, SL_STEP_INPUT) = (Outcome){add_source(plan, input), NULL, SL_STEP_INPUT};
    for (int index = 0; index < sl_recipe_length(recipe); index++)
        plan_step(plan, index);
    return plan;
}

void sl_plan_free(SlPlan *plan)
{
    for (guint i = 0; i < plan->kept->len; i++) {
        Kept kept = g_array_index(plan->kept, Kept, i);
        kept.destroy(kept.data);
    }
    for (int step = 0; step < sl_recipe_length(plan->recipe); step++)
        g_clear_error(&outcome_of(plan, step)->error);
    g_free(plan->outcomes);
    g_array_unref(plan->kept);
    g_ptr_array_unref(plan->nodes);
    sl_recipe_unref(plan->recipe);
    g_free(plan);
}

const SlNode *sl_plan_node(const SlPlan *plan, int step)
{
    return outcome_of(plan, step)->node;
}

const GError *sl_plan_error(const SlPlan *plan, int step, int *culprit)
{
    int at_fault = outcome_of(plan, step)->culprit;
    if (culprit)
        *culprit = at_fault;
    return outcome_of(plan, at_fault)->error;
}

bool sl_plan_has_key(const SlPlan *plan, SlKey key)
{
    for (guint i = 0; i < plan->nodes->len; i++) {
        const SlNode *node = plan->nodes->pdata[i];
        if (sl_key_equal(node->key, key) || sl_key_equal(node->fit_key, key))
            return true;
    }
    return false;
}
