#include "core/engine/plan.h"

#include "core/data/partial-source.h"
#include "core/engine/channel-choice.h"
#include "core/engine/downsampling.h"
#include "core/engine/engine.h"
#include "core/engine/notes.h"
#include "core/engine/validity.h"
#include "core/io/text/text.h"

#define MIN_PREVIEW_WIDTH 24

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
    int step;          /* the one being planned */
};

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

static void free_node(void *node)
{
    g_slist_free(((SlNode *)node)->files);
    g_free(node);
}

static SlNode *add_node(SlPlan *plan)
{
    SlNode *node = g_new0(SlNode, 1);
    node->plan = plan;
    node->step = SL_STEP_INPUT;
    node->space = node;
    node->channel = node->raw_channel = SL_MIXED_CHANNELS;
    node->downsampling = 1;
    g_ptr_array_add(plan->nodes, node);
    return node;
}

static SlNode *add_source(SlPlan *plan, SlSource *source)
{
    SlNode *node = add_node(plan);
    node->source = sl_node_keep(node, sl_source_ref(source), (GDestroyNotify)sl_source_unref);
    node->info = source->info;
    node->key = node->lineage = sl_key_mix((SlKey){0}, &source->serial, sizeof source->serial);
    node->valid = source->valid ? add_source(plan, source->valid) : NULL;
    node->raw_channel = source->raw_channel;
    if (source->raw) {
        SlNode *raw = add_source(plan, source->raw);
        raw->space = node;
        node->stored_raw = raw;
    }
    return node;
}

void sl_node_reads_only(SlNode *node, SlSpan channels, SlSpan columns)
{
    SlSpan spans[] = {channels, columns};
    SlSource *whole = node->input->source;
    SlSource *partial = whole ? sl_partial_source_new(whole, &spans[0], &spans[1]) : NULL;
    if (!partial)
        return;
    SlNode *file = add_node(node->plan);
    *file = *node->input;
    file->source = sl_node_keep(file, partial, (GDestroyNotify)sl_source_unref);
    file->key = sl_key_mix(file->key, spans, sizeof spans);
    file->lineage = sl_key_mix_text(file->lineage, "partial");
    node->input = file;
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
    /* Each value keeps its NUL, so that no two lists give the same bytes. */
    g_autoptr(GString) all = g_string_new("all ");
    g_autoptr(GString) fitted = g_string_new("fit ");
    g_autoptr(GString) resumed = g_string_new("resume ");
    for (int i = -1; i < op->param_count; i++) {
        const SlParam *param = i < 0 ? NULL : &op->params[i];
        g_autofree char *value = param ? sl_param_format(param, node->params) : g_strdup(op->id);
        gssize length = (gssize)strlen(value) + 1;
        g_string_append_len(all, value, length);
        if (!param || !param->skips_fit)
            g_string_append_len(fitted, value, length);
        if (param && param->is_resumed)
            node->iterations = (int64_t)fmax(sl_param_number(param, node->params), 0);
        else
            g_string_append_len(resumed, value, length);
    }
    node->key = sl_key_mix(node->input->key, all->str, all->len);
    node->fit_key = sl_key_mix(node->input->key, fitted->str, fitted->len);
    node->resume_key = sl_key_mix(node->input->key, resumed->str, resumed->len);
}

static SlNode *add_operation(SlPlan *plan, const SlOp *op, const void *params, int step,
                             const SlNode *input)
{
    SlNode *node = add_node(plan);
    node->op = op;
    node->params = params;
    node->step = step;
    node->input = input;
    set_keys(node);
    return node;
}

/* Of several channels that are not colours, `auto` takes the first: stains are not to be mixed. */
static bool choose_channel(SlNode *node, GError **error)
{
    const SlParam *param = sl_op_channel_param(node->op);
    const SlImageInfo *input = &node->input->info;
    if (!param || param->is_of_raw)
        return true;
    if (!sl_channel_resolve(param, node->params, input, &node->channel, error))
        return false;
    if (input->shape.c > 1)
        node->raw_channel = node->channel;
    if (node->channel != SL_MIXED_CHANNELS && node->op->gives == SL_KIND_MASK &&
        !node->op->passes_image)
        sl_node_reads_only(node, (SlSpan){node->channel, 1}, (SlSpan){0, input->shape.x});
    return true;
}

static bool prepare_node(SlNode *node, GError **error)
{
    const SlOp *op = node->op;
    const SlNode *input = node->input;
    if (op->accepts && !(op->accepts & SL_KIND_BIT(input->info.kind)))
        return sl_fail(error, SL_ERROR_DATA, "%s: %s", op->id, _(op->refusal));
    node->valid = input->valid;
    node->is_zero_outside = op->passes_image && input->is_zero_outside;
    node->raw_channel = input->raw_channel;
    node->info = input->info;
    node->info.disc_radius = 0;
    node->passes_image = op->passes_image;
    /* Unless prepare() says otherwise, what comes of labels or a mask is plain values. */
    if (!op->passes_image && sl_kind_is_segmentation(node->info.kind))
        node->info.kind = SL_KIND_INTENSITY;
    if (op->gives != SL_KIND_INTENSITY) {
        node->info.kind = op->gives;
        node->info.unit = NULL;
    }
    if (!choose_channel(node, error) || (op->prepare && !op->prepare(node, error))) {
        g_prefix_error(error, "%s: ", op->id);
        return false;
    }
    SlShape shape = node->info.shape, before = input->info.shape;
    if (!sl_shape_check(shape, op->id, error))
        return false;
    if (!node->moves_pixels && shape.x == before.x && shape.y == before.y && shape.z == before.z &&
        shape.t == before.t) {
        node->space = input->space;
        node->needs_whole_sinograms |= input->needs_whole_sinograms;
    }
    if (shape.c != before.c && node->info.channels == input->info.channels)
        node->info.channels = NULL;
    return sl_node_settle_validity(node, error);
}

SlNode *sl_node_new_helper(const SlNode *owner, const SlOp *op, const void *params,
                           const SlNode *input)
{
    if (!params && op->param_count > 0) {
        SlRecipe *defaults = sl_recipe_new();
        g_array_append_vals(owner->plan->kept, &(Kept){defaults, (GDestroyNotify)sl_recipe_unref},
                            1);
        params = sl_recipe_insert(defaults, 0, op, NULL)->params;
    }
    void *copy = g_memdup2(params, op->params_size);
    SlNode *node = add_operation(owner->plan, op, copy, SL_STEP_INPUT, input);
    sl_node_keep(node, copy, g_free);
    if (op->param_count == 0 && copy) {
        mix_into_keys(node, copy, op->params_size);
        node->lineage = sl_key_mix(node->lineage, copy, op->params_size);
    }
    return node;
}

bool sl_node_prepare_helper(SlNode *helper, GError **error)
{
    return prepare_node(helper, error);
}

const SlNode *sl_node_add_step(SlNode *owner, const SlOp *op, const char *settings,
                               const SlNode *input, GError **error)
{
    SlRecipe *recipe = sl_node_keep(owner, sl_recipe_new(), (GDestroyNotify)sl_recipe_unref);
    SlStep *step = sl_recipe_insert(recipe, 0, op, NULL);
    g_auto(GStrv) words = g_strsplit_set(settings, " =", 0);
    for (char **word = words; word[0] && word[1]; word += 2)
        if (!sl_step_set(step, word[0], word[1], error))
            return NULL;
    SlNode *helper = sl_node_new_helper(owner, op, step->params, input);
    return prepare_node(helper, error) ? helper : NULL;
}

/* A preview node reads smaller copies of all images. */
static const SlNode *downsample_for(const SlNode *reader, const SlNode *image)
{
    if (!reader->original)
        return image;
    SlDownsampleParams params = {reader->original->op->preview, reader->downsampling};
    SlNode *node = sl_node_new_helper(reader, &sl_op_downsample, &params, image);
    prepare_node(node, NULL);
    return node;
}

static int find_input(const SlOp *op, const char *key)
{
    for (int i = 0; i < SL_MAX_SECONDARY_INPUTS && op->inputs[i].key; i++)
        if (g_str_equal(op->inputs[i].key, key))
            return i;
    return -1;
}

const SlNode *sl_node_input(const SlNode *node, const char *key)
{
    int index = find_input(node->op, key);
    return index < 0 ? NULL : node->inputs[index];
}

static const SlNode *set_input(SlNode *node, const char *key, const SlNode *input)
{
    int index = find_input(node->op, key);
    if (index < 0)
        g_error("%s does not declare the input %s", node->op->id, key);
    mix_into_keys(node, &input->key, sizeof input->key);
    return node->inputs[index] = input;
}

const SlNode *sl_node_use_upstream(SlNode *node, const char *key, const SlNode *upstream)
{
    return set_input(node, key, upstream);
}

const SlNode *sl_node_open_source(SlNode *node, const char *key, SlSource *source)
{
    return set_input(node, key, downsample_for(node, add_source(node->plan, source)));
}

const SlNode *sl_node_open_image(SlNode *node, const char *key, const char *text, GError **error)
{
    SlPlan *plan = node->plan;
    if (*text == '@') {
        int step;
        if (sl_recipe_find_name(plan->recipe, text + 1, node->step, &step) &&
            sl_plan_node(plan, step))
            return set_input(node, key, downsample_for(node, sl_plan_node(plan, step)));
        const GError *cause = sl_plan_error(plan, step, NULL);
        sl_fail(error, SL_ERROR_DATA, "%s: %s: %s", key, text, cause ? cause->message : "");
        return NULL;
    }
    SlSource *source = sl_open_files_get(plan->files, text, error);
    if (!source) {
        g_prefix_error(error, "%s: ", key);
        return NULL;
    }
    node->files = g_slist_append(node->files, source);
    return sl_node_open_source(node, key, source);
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

const SlNode *sl_node_derive(SlNode *node, const char *key, const SlOp *op, GError **error)
{
    SlNode *derived = add_operation(node->plan, op, NULL, SL_STEP_INPUT, sl_node_input(node, key));
    return prepare_node(derived, error) ? set_input(node, key, derived) : NULL;
}

const SlStep *sl_node_later_step(const SlNode *node, int ahead)
{
    const SlRecipe *recipe = node->plan->recipe;
    return node->step + ahead < sl_recipe_length(recipe)
               ? sl_recipe_step(recipe, node->step + ahead)
               : NULL;
}

static bool has_word(const char *text, const char *word)
{
    size_t wanted = strlen(word);
    for (size_t length; *text; text += MAX(length, 1)) {
        length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length == wanted && g_ascii_strncasecmp(text, word, length) == 0)
            return true;
    }
    return false;
}

bool sl_node_wants_column(const SlNode *node, const char *name)
{
    const SlPlan *plan = node->plan;
    const char *shown = plan->fitter.wanted_columns;
    if (shown && (g_str_equal(shown, SL_ALL_COLUMNS) || has_word(shown, name)))
        return true;
    for (int index = plan->step; index < sl_recipe_length(plan->recipe); index++) {
        const SlStep *step = sl_recipe_step(plan->recipe, index);
        for (int i = 0; !step->is_bypassed && i < step->op->param_count; i++)
            if (step->op->params[i].names_columns &&
                has_word(sl_param_text(&step->op->params[i], step->params), name))
                return true;
    }
    return false;
}

size_t sl_node_memory_budget(const SlNode *node)
{
    return node->plan->fitter.memory_budget;
}

bool sl_node_fit(SlNode *node, void *copy, size_t size, GError **error)
{
    return node->plan->fitter.fit(node->plan->fitter.data, node, copy, size, error);
}

static bool add_preview_node(SlNode *node, int factor, GError **error)
{
    SlNode *preview = add_node(node->plan);
    preview->original = node;
    preview->downsampling = factor;
    preview->input = downsample_for(preview, node->input);
    preview->op = node->op;
    preview->params = sl_preview_params(node, preview->input, factor);
    preview->step = node->step;
    set_keys(preview);
    SlShape shape = preview->input->info.shape;
    if (shape.x < MIN_PREVIEW_WIDTH)
        return sl_fail(error, SL_ERROR_DATA, "too small for a preview");
    if (!prepare_node(preview, error))
        return false;
    node->preview_node = preview;
    node->iterations = 0;
    if (node->op->follow) /* the followers would need the exact result */
        node->valid = NULL;
    mix_into_keys(node, &preview->key, sizeof preview->key);
    return true;
}

static const SlNode *add_step(SlPlan *plan, int index, const SlNode *input, int factor,
                              GError **error)
{
    const SlStep *step = sl_recipe_step(plan->recipe, index);
    SlNode *node = add_operation(plan, step->op, step->params, index, input);
    return prepare_node(node, error) && (factor <= 1 || add_preview_node(node, factor, error))
               ? node
               : NULL;
}

static void plan_step(SlPlan *plan, int index, int factor)
{
    const SlStep *step = sl_recipe_step(plan->recipe, index);
    Outcome *outcome = outcome_of(plan, index);
    outcome->culprit = plan->step = index;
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
        outcome->node = add_step(plan, index, before->node, factor, &outcome->error);
}

SlPlan *sl_plan_new(SlSource *input, SlRecipe *recipe, SlOpenFiles *files, SlFitter fitter,
                    const int *downsampling)
{
    SlPlan *plan = g_new0(SlPlan, 1);
    plan->fitter = fitter;
    plan->recipe = sl_recipe_ref(recipe);
    plan->files = files;
    plan->nodes = g_ptr_array_new_with_free_func(free_node);
    plan->kept = g_array_new(FALSE, FALSE, sizeof(Kept));
    plan->outcomes = g_new0(Outcome, sl_recipe_length(recipe) + 1);
    SlNode *source = add_source(plan, input);
    sl_node_take_acquisition(source, recipe);
    *outcome_of(plan, SL_STEP_INPUT) = (Outcome){source, NULL, SL_STEP_INPUT};
    for (int index = 0; index < sl_recipe_length(recipe); index++)
        plan_step(plan, index, downsampling ? downsampling[index] : 1);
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
    return step < sl_recipe_length(plan->recipe) ? outcome_of(plan, step)->node : NULL;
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

const SlRecipe *sl_plan_recipe(const SlPlan *plan)
{
    return plan->recipe;
}
