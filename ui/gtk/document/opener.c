/* The document's way in from files. */
#include "core/recipe/embedded-recipe.h"
#include "ui/gtk/document/document-private.h"
#include "ui/gtk/document/saver.h"

#include <gio/gio.h>
#include <stdio.h>
#include <string.h>

typedef enum {
    CONTENT_UNKNOWN,
    CONTENT_DATA,
    CONTENT_RECIPE,
    CONTENT_WORKSPACE,
} Content;

typedef struct {
    SlLocation *location; /* NULL for a workspace that has no file */
    Content content;
    bool expects_recipe, is_unsaved, ignores_steps;
    uint64_t serial;
    GWeakRef document; /* a window may close while its file opens */
    SlSource *source;
    SlDatasetList *datasets;
    SlRecipe *recipe;
    SlWorkspace *workspace;
    char *open_input; /* the name of what the window showed before; or NULL */
    char *made_from;  /* by the recipe that a picture carries; or NULL */
    GError *error;
} Opening;

static void free_opening(void *data)
{
    Opening *opening = data;
    g_weak_ref_clear(&opening->document);
    g_clear_pointer(&opening->location, sl_location_unref);
    g_clear_pointer(&opening->source, sl_source_unref);
    g_clear_pointer(&opening->recipe, sl_recipe_unref);
    g_clear_pointer(&opening->workspace, sl_workspace_free);
    g_clear_pointer(&opening->datasets, sl_dataset_list_unref);
    g_clear_error(&opening->error);
    g_free(opening->open_input);
    g_free(opening->made_from);
    g_free(opening);
}

static Content guess_content(const char *path)
{
    char start[32] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rb") : NULL;
    if (file) {
        start[fread(start, 1, sizeof start - 1, file)] = '\0';
        (void)fclose(file);
    }
    if (g_str_has_suffix(path, SL_WORKSPACE_EXTENSION) || strstr(start, SL_WORKSPACE_SIGNATURE))
        return CONTENT_WORKSPACE;
    return g_str_has_suffix(path, ".recipe") || strstr(start, "slicelens-recipe") ? CONTENT_RECIPE
                                                                                  : CONTENT_DATA;
}

static void open_data(Opening *opening, const SlLocation *location)
{
    opening->source = sl_source_open(location->name, &location->options, &opening->error);
    opening->datasets =
        sl_dataset_list_new(location->name, &location->options, opening->source, opening->error);
}

/* Files that a picture's recipe names may lie beside the input. */
static SlRecipe *load_steps(Opening *opening)
{
    return sl_recipe_open(opening->location->name, opening->open_input, &opening->error);
}

static void open_in_thread(GTask *task, G_GNUC_UNUSED void *object, void *data,
                           G_GNUC_UNUSED GCancellable *cancellable)
{
    Opening *opening = data;
    if (opening->content == CONTENT_UNKNOWN)
        opening->content = guess_content(opening->location->name);
    if (opening->content == CONTENT_RECIPE) {
        opening->recipe = load_steps(opening);
    } else if (opening->content == CONTENT_DATA) {
        open_data(opening, opening->location);
        if (opening->source)
            opening->recipe = sl_embedded_recipe_load(opening->location->name, opening->open_input,
                                                      &opening->made_from, NULL);
    } else {
        if (!opening->workspace)
            opening->workspace = sl_workspace_load(opening->location->name, &opening->error);
        if (opening->workspace)
            open_data(opening, opening->workspace->input);
    }
    g_task_return_boolean(task, TRUE);
}

static void take_steps(SlDocument *self, SlRecipe *recipe)
{
    bool was_modified = sl_document_is_modified(self);
    sl_document_set_recipe(self, recipe, sl_recipe_length(recipe) - 1);
    if (!self->workspace_path)
        sl_document_mark_saved(self, NULL);
    if (was_modified)
        g_signal_emit_by_name(self, "undoable-notice", _("Your steps were replaced"));
}

static void take_recipe(SlDocument *self, const Opening *opening)
{
    if (opening->error) {
        g_signal_emit_by_name(self, "problem", _("Could Not Open the Recipe"),
                              opening->error->message);
        return;
    }
    take_steps(self, opening->recipe);
    if (!self->input && self->activity.opens == 1)
        g_signal_emit_by_name(self, "notice", _("Recipe loaded. Open an image to run it."));
}

/* False if a file that was asked for later is open already. */
static bool take_source(SlDocument *self, Opening *opening, SlLocation *location)
{
    if (opening->serial < self->newest_opened)
        return false;
    self->newest_opened = opening->serial;
    if (opening->datasets) {
        g_clear_pointer(&self->datasets, sl_dataset_list_unref);
        self->datasets = g_steal_pointer(&opening->datasets);
    }
    sl_document_set_input(self, opening->source, location, opening->workspace);
    if (opening->location)
        g_signal_emit_by_name(self, "file-used", opening->location->name);
    return true;
}

static void take_data(SlDocument *self, Opening *opening)
{
    if (opening->error && opening->datasets)
        g_signal_emit_by_name(self, "datasets-found", opening->datasets);
    else if (opening->error)
        g_signal_emit_by_name(self, "problem", _("Could Not Open the File"),
                              opening->error->message);
    else if (opening->recipe && sl_recipe_length(opening->recipe) > 0 && !opening->ignores_steps)
        g_signal_emit_by_name(self, "steps-found",
                              &(SlFoundSteps){opening->location, opening->made_from});
    else
        take_source(self, opening, opening->location);
}

static void take_workspace(SlDocument *self, Opening *opening)
{
    if (!opening->workspace) {
        g_signal_emit_by_name(self, "problem", _("Could Not Open the Workspace"),
                              opening->error->message);
        return;
    }
    if (opening->error) {
        take_steps(self, opening->workspace->recipe);
        g_autofree char *cause = g_strdup_printf(
            _("%s\n\nThe steps of the workspace were loaded. Open the input where it is now."),
            opening->error->message);
        g_signal_emit_by_name(self, "problem", _("Could Not Open the Input"), cause);
        return;
    }
    bool was_modified = sl_document_is_modified(self);
    if (!take_source(self, opening, opening->workspace->input))
        return;
    if (!opening->is_unsaved)
        sl_document_mark_saved(self, opening->location ? opening->location->name : NULL);
    g_signal_emit_by_name(self, "workspace-opened");
    if (was_modified)
        g_signal_emit_by_name(self, "undoable-notice", _("Your unsaved work was replaced"));
}

static void on_opened(G_GNUC_UNUSED GObject *object, GAsyncResult *result, G_GNUC_UNUSED void *data)
{
    Opening *opening = g_task_get_task_data(G_TASK(result));
    g_autoptr(SlDocument) self = g_weak_ref_get(&opening->document);
    if (!self)
        return;
    if (opening->content == CONTENT_RECIPE)
        take_recipe(self, opening);
    else if (opening->content == CONTENT_WORKSPACE)
        take_workspace(self, opening);
    else
        take_data(self, opening);
    self->recipes_opening -= opening->expects_recipe;
    self->activity.opens--;
    g_signal_emit_by_name(self, "activity-changed");
}

static void start_opening(SlDocument *self, Opening wanted)
{
    Opening *opening = g_memdup2(&wanted, sizeof wanted);
    opening->expects_recipe = wanted.content == CONTENT_RECIPE;
    self->recipes_opening += opening->expects_recipe;
    opening->serial = ++self->opens_started;
    opening->open_input = self->input ? g_strdup(self->input->name) : NULL;
    g_weak_ref_init(&opening->document, self);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_opened, NULL);
    g_task_set_task_data(task, opening, free_opening);
    g_task_run_in_thread(task, open_in_thread);
    self->activity.opens++;
    g_signal_emit_by_name(self, "activity-changed");
}

void sl_document_open(SlDocument *self, const char *name, const SlOpenOptions *options)
{
    start_opening(self, (Opening){.location = sl_location_new(name, options)});
}

void sl_document_open_picture(SlDocument *self, SlLocation *location)
{
    start_opening(self, (Opening){.location = sl_location_ref(location),
                                  .content = CONTENT_DATA,
                                  .ignores_steps = true});
}

void sl_document_open_recipe(SlDocument *self, const char *path)
{
    start_opening(self,
                  (Opening){.location = sl_location_new(path, NULL), .content = CONTENT_RECIPE});
}

void sl_document_open_workspace(SlDocument *self, SlWorkspace *workspace, bool is_unsaved)
{
    start_opening(
        self,
        (Opening){.workspace = workspace, .content = CONTENT_WORKSPACE, .is_unsaved = is_unsaved});
}
