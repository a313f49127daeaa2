/* A list of steps. Edit a copy, then share it: a shared recipe is never written again. */
#pragma once

#include "core/engine/op.h"

#define SL_RECIPE_MAX_STEPS 256

/* In place of a step's index: the input itself. */
#define SL_STEP_INPUT (-1)

typedef struct SlStep {
    const SlOp *op;
    void *params;     /* the operation's own struct; read it through sl_param_*() */
    char *name;       /* `as=`, or NULL */
    char *from;       /* `from=`, or NULL for the step before */
    bool is_bypassed; /* `bypass=true`: the step passes its input on */
} SlStep;

typedef struct SlRecipe SlRecipe;

/* Sets a parameter, or `as`, `from` or `bypass`; an empty name clears it. */
bool sl_step_set(SlStep *step, const char *key, const char *text, GError **error);
bool sl_step_equal(const SlStep *a, const SlStep *b);

/* As sl_param_number() and sl_param_text(), for a key that the operation has. */
double sl_step_number(const SlStep *step, const char *key);
const char *sl_step_text(const SlStep *step, const char *key);

SlRecipe *sl_recipe_new(void);
SlRecipe *sl_recipe_copy(const SlRecipe *recipe);
SlRecipe *sl_recipe_ref(SlRecipe *recipe);
void sl_recipe_unref(SlRecipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlRecipe, sl_recipe_unref)

/* How the input was opened when the recipe was saved (core/io/open-record.h), or NULL. It is copied
 * with the steps, but not compared. */
const char *sl_recipe_open_record(const SlRecipe *recipe);
void sl_recipe_set_open_record(SlRecipe *recipe, const char *record);

int sl_recipe_length(const SlRecipe *recipe);
SlStep *sl_recipe_step(const SlRecipe *recipe, int index);

/* Inserts a step with default parameters. Fails only past SL_RECIPE_MAX_STEPS. */
SlStep *sl_recipe_insert(SlRecipe *recipe, int index, const SlOp *op, GError **error);

/* Also inserts the step that `op` needs before it when its input is of `input_kind`.
 * Returns the index of `op`, or -1. */
int sl_recipe_insert_with_needs(SlRecipe *recipe, int index, const SlOp *op, SlKind input_kind,
                                GError **error);
void sl_recipe_remove(SlRecipe *recipe, int index);
void sl_recipe_move(SlRecipe *recipe, int from, int to);

/* Beside the steps; see notes.h. They are copied and compared with them. */
int sl_recipe_count_notes(const SlRecipe *recipe);
SlStep *sl_recipe_note(const SlRecipe *recipe, int index);
SlStep *sl_recipe_add_note(SlRecipe *recipe, const SlOp *kind);
void sl_recipe_remove_note(SlRecipe *recipe, int index);
void sl_recipe_copy_notes(SlRecipe *to, const SlRecipe *from);

/* Checks that every `from=` and `@NAME` means an earlier step, and that no name is used twice. */
bool sl_recipe_check_names(const SlRecipe *recipe, GError **error);
bool sl_recipe_check_step_names(const SlRecipe *recipe, int index, GError **error);

/* Looks among the steps below `before`. `input` is found at SL_STEP_INPUT. */
bool sl_recipe_find_name(const SlRecipe *recipe, const char *name, int before, int *index);

bool sl_recipe_equal(const SlRecipe *a, const SlRecipe *b);

/* The number of leading steps that are equal in both. */
int sl_recipe_common_steps(const SlRecipe *a, const SlRecipe *b);
