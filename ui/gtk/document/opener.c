#include "ui/gtk/document/opener.h"

#include "core/io/formats/formats.h"
#include "core/io/samples/samples.h"
#include "core/ops/tomography/scan-recipe.h"
#include "core/recipe/embedded-recipe.h"
#include "core/recipe/learning.h"
#include "ui/gtk/document/signals.h"

#include <gio/gio.h>
#include <stdio.h>
#include <string.h>

struct _SlOpener {
    GObject parent_instance;
    SlNotifier *notifier;
    SlModel *model;
    SlHistory *history;
    SlScheduler *scheduler;
    SlSaver *saver;
    SlDatasetList *datasets; /* of the file opened last, or NULL */
    char *exported,
        *original; /* the last that offered its steps, and its input if that was found */
    uint64_t opens_started, newest_opened;
    int pending, recipes_opening;
    char *newest_recipe; /* the path of the one that was asked for last, or NULL */
};

G_DEFINE_FINAL_TYPE(SlOpener, sl_opener, G_TYPE_OBJECT)

typedef enum {
    CONTENT_UNKNOWN,
    CONTENT_DATA,
    CONTENT_RECIPE,
    CONTENT_WORKSPACE,
} Content;

typedef struct {
    SlLocation *location; /* NULL for a workspace that has no file */
    Content content;
    bool expects_recipe, is_unsaved, ignores_steps, only_if_changed, is_reopening;
    uint64_t serial;
    GWeakRef opener; /* a window may close while its file opens */
    SlSource *source;
    SlDatasetList *datasets;
    SlRecipe *recipe;
    SlRecipe *painted, *learned; /* the window's steps, and those with their models; or NULL */
    SlWorkspace *workspace;
    char *open_input; /* the name of what the window showed before; or NULL */
    char *made_from;  /* by the recipe that a picture carries; or NULL */
    char *original;   /* where that lies; or NULL */
    bool is_figure;
    char *recorded;      /* by the steps that data will get; or NULL */
    char *coming_recipe; /* the path of those, while they are being read; or NULL */
    GError *error;
} Opening;

static void free_opening(void *data)
{
    Opening *opening = data;
    g_weak_ref_clear(&opening->opener);
    g_clear_pointer(&opening->location, sl_location_unref);
    g_clear_pointer(&opening->source, sl_source_unref);
    g_clear_pointer(&opening->recipe, sl_recipe_unref);
    g_clear_pointer(&opening->painted, sl_recipe_unref);
    g_clear_pointer(&opening->learned, sl_recipe_unref);
    g_clear_pointer(&opening->workspace, sl_workspace_free);
    g_clear_pointer(&opening->datasets, sl_dataset_list_unref);
    g_clear_error(&opening->error);
    g_free(opening->open_input);
    g_free(opening->made_from);
    g_free(opening->original);
    g_free(opening->recorded);
    g_free(opening->coming_recipe);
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

/* The location then names the options that were used, so a workspace needs no recipe to open it. */
static void open_as_recorded(Opening *opening)
{
    g_autoptr(SlLocation) given = opening->location;
    g_autoptr(SlRecipe) coming =
        opening->coming_recipe ? sl_recipe_open(opening->coming_recipe, given->name, NULL) : NULL;
    SlOpenOptions options = given->options;
    options.recorded = coming ? sl_recipe_open_record(coming) : opening->recorded;
    g_autoptr(SlLocation) wanted = sl_location_new(given->name, &options);
    open_data(opening, wanted);
    opening->location = opening->source && options.recorded
                            ? sl_location_of(opening->source, given->name)
                            : sl_location_ref(given);
}

/* Files that a picture's recipe names may lie beside the input. */
static SlRecipe *load_steps(Opening *opening)
{
    return sl_recipe_open(opening->location->name, opening->open_input, &opening->error);
}

/* The recipe gives only a name: that of the earlier input, a sample, or a file beside the export.
 */
static char *find_original(const Opening *opening)
{
    const char *name = opening->made_from;
    if (!name || g_str_has_prefix(name, SL_SAMPLE_PREFIX))
        return g_strdup(name);
    g_autofree char *folder = g_path_get_dirname(opening->location->name);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    const char *paths[] = {opening->open_input, beside};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *own = paths[i] ? g_path_get_basename(paths[i]) : NULL;
        if (g_strcmp0(own, name) == 0 && g_file_test(paths[i], G_FILE_TEST_EXISTS) &&
            !sl_is_same_file(paths[i], opening->location->name))
            return g_strdup(paths[i]);
    }
    return NULL;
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
        open_as_recorded(opening);
        if (opening->source)
            opening->recipe = sl_embedded_recipe_load(opening->location->name, opening->open_input,
                                                      &opening->made_from, NULL);
        opening->original = find_original(opening);
        opening->is_figure =
            opening->recipe && sl_format_find(opening->location->name) == &sl_png_format;
    } else {
        if (!opening->workspace)
            opening->workspace = sl_workspace_load(opening->location->name, &opening->error);
        if (opening->workspace)
            open_data(opening, opening->workspace->input);
    }
    g_task_return_boolean(task, TRUE);
}

void sl_opener_use_scan_steps(SlOpener *self)
{
    const char *message;
    g_autoptr(SlRecipe) recipe = sl_scan_recipe_new(sl_model_get_input(self->model), &message);
    sl_recipe_copy_notes(recipe, sl_model_get_recipe(self->model));
    sl_model_set_recipe(self->model, recipe, sl_recipe_length(recipe) - 1);
    sl_notifier_tell_proposal(self->notifier, message);
}

static void propose_steps(SlOpener *self, SlKind kind)
{
    if ((sl_saver_has_own_steps(self->saver) && sl_model_count_steps(self->model) > 0) ||
        self->recipes_opening > 0)
        return;
    if (kind == SL_KIND_PROJECTIONS || kind == SL_KIND_SINOGRAM) {
        sl_opener_use_scan_steps(self);
    } else if (sl_model_count_steps(self->model) > 0) {
        g_autoptr(SlRecipe) none = sl_recipe_new();
        sl_model_set_recipe(self->model, none, SL_STEP_INPUT);
    }
    if (sl_recipe_count_notes(sl_model_get_recipe(self->model)) == 0)
        sl_saver_mark_proposed(self->saver);
}

static void set_input(SlOpener *self, SlSource *input, SlLocation *location,
                      const SlWorkspace *workspace, SlRecipe *steps)
{
    sl_history_keep_fallback(self->history);
    if (workspace) {
        sl_model_set_state(self->model, &(SlState){input, location, workspace->recipe,
                                                   workspace->view, workspace->viewport});
        return;
    }
    SlView view = sl_model_get_view(self->model);
    view.content.t = view.content.channel = view.content.depth = 0;
    view.content.z = SL_MIDDLE_SLICE;
    view.content.plane = SL_PLANE_XY;
    view.volume = sl_volume_view_initial();
    view.style.hidden_channels = 0;
    sl_style_forget_ranges(&view.style);
    sl_model_set_state(self->model, &(SlState){input, location, steps, view, {0}});
    propose_steps(self, input->info.kind);
}

void sl_opener_set_input(SlOpener *self, SlSource *input, SlLocation *location,
                         const SlWorkspace *workspace)
{
    set_input(self, input, location, workspace, sl_model_get_recipe(self->model));
}

/* Strokes and annotations stay behind with their picture, and what was learned goes on. */
static void take_other_image(SlOpener *self, const Opening *opening, SlLocation *location)
{
    SlRecipe *steps = sl_model_get_recipe(self->model);
    const SlLocation *before = sl_model_get_location(self->model);
    bool is_other = before && !opening->workspace &&
                    (!g_str_equal(before->name, location->name) ||
                     g_strcmp0(before->options.dataset, location->options.dataset) != 0);
    g_autoptr(SlRecipe) kept = sl_recipe_for_other_image(
        steps == opening->painted && opening->learned ? opening->learned : steps);
    bool leaves_work = is_other && !sl_recipe_equal(kept, steps);
    set_input(self, opening->source, location, opening->workspace, leaves_work ? kept : steps);
    if (leaves_work)
        sl_notifier_tell_undoable(self->notifier,
                                  _("Your strokes and marks stay with the earlier picture"));
}

static void take_same_image(SlOpener *self, SlSource *input, SlLocation *location)
{
    g_autofree char *path = g_strdup(sl_saver_get_workspace_path(self->saver));
    SlWorkspace work = sl_model_get_workspace(self->model);
    SlKind before = sl_model_get_input(self->model)->info.kind;
    sl_opener_set_input(self, input, location, &work);
    sl_saver_mark_reopened(self->saver, path);
    if (input->info.kind != before)
        propose_steps(self, input->info.kind);
}

static gboolean on_input_unreadable(SlOpener *self, const char *cause)
{
    if (!sl_history_fall_back(self->history))
        return FALSE;
    sl_notifier_report(self->notifier, _("Could Not Open the File"), cause);
    return TRUE;
}

static void on_frame_changed(SlOpener *self)
{
    sl_history_drop_fallback(self->history);
}

static void take_steps(SlOpener *self, SlRecipe *recipe)
{
    bool was_modified = sl_saver_is_modified(self->saver);
    sl_model_set_recipe(self->model, recipe, sl_recipe_length(recipe) - 1);
    if (!sl_saver_get_workspace_path(self->saver))
        sl_saver_mark_saved(self->saver, NULL);
    if (was_modified)
        sl_notifier_tell_undoable(self->notifier, _("Your steps were replaced"));
}

static void start_opening(SlOpener *self, Opening wanted);

/* The input is opened again as the recipe says, unless other data are on their way. */
static void follow_open_record(SlOpener *self, const char *record)
{
    const SlSource *input = sl_model_get_input(self->model);
    SlLocation *location = sl_model_get_location(self->model);
    if (record && input && location && self->pending == 1 &&
        g_strcmp0(record, input->opened_as) != 0)
        start_opening(self, (Opening){.location = sl_location_ref(location),
                                      .content = CONTENT_DATA,
                                      .ignores_steps = true,
                                      .only_if_changed = true});
}

static void take_recipe(SlOpener *self, const Opening *opening)
{
    if (opening->error) {
        sl_notifier_report(self->notifier, _("Could Not Open the Recipe"), opening->error->message);
        return;
    }
    take_steps(self, opening->recipe);
    follow_open_record(self, sl_recipe_open_record(opening->recipe));
    if (!sl_model_get_input(self->model) && self->pending == 1)
        sl_notifier_tell(self->notifier, _("Recipe loaded. Open an image to run it."));
}

/* False if a file that was asked for later is open already. */
static bool take_source(SlOpener *self, Opening *opening, SlLocation *location)
{
    if (opening->serial < self->newest_opened)
        return false;
    self->newest_opened = opening->serial;
    if (opening->datasets) {
        g_clear_pointer(&self->datasets, sl_dataset_list_unref);
        self->datasets = g_steal_pointer(&opening->datasets);
    }
    if (opening->is_reopening)
        take_same_image(self, opening->source, location);
    else
        take_other_image(self, opening, location);
    if (opening->location)
        sl_notifier_note_file(self->notifier, opening->location->name);
    return true;
}

static bool changes_input(SlOpener *self, const SlSource *source)
{
    const SlSource *input = sl_model_get_input(self->model);
    return input && source && g_strcmp0(source->opened_as, input->opened_as) != 0;
}

static void offer_steps(SlOpener *self, Opening *opening)
{
    if (!opening->is_figure && !take_source(self, opening, opening->location))
        return;
    g_free(self->exported);
    g_free(self->original);
    self->exported = g_strdup(opening->location->name);
    self->original = g_steal_pointer(&opening->original);
    g_signal_emit_by_name(self, opening->is_figure ? "steps-found" : "steps-offered",
                          &(SlFoundSteps){opening->location, opening->made_from});
}

/* A reader that has passed over other scenes names the flag that chooses them. */
static void offer_datasets(SlOpener *self, const SlSource *source)
{
    SlDatasetList *list = sl_opener_get_datasets(self);
    for (guint i = 0; list && !list->chosen && i < source->warnings->len; i++)
        if (strstr(source->warnings->pdata[i], "--dataset"))
            g_signal_emit_by_name(self, "datasets-offered", list);
}

static void take_data(SlOpener *self, Opening *opening)
{
    if (opening->only_if_changed && !changes_input(self, opening->source))
        return;
    if (opening->error && opening->datasets && !opening->is_reopening)
        g_signal_emit_by_name(self, "datasets-found", opening->datasets);
    else if (opening->error)
        sl_notifier_report(self->notifier, _("Could Not Open the File"), opening->error->message);
    else if (opening->recipe && sl_recipe_length(opening->recipe) > 0 && !opening->ignores_steps)
        offer_steps(self, opening);
    else if (take_source(self, opening, opening->location) && !opening->ignores_steps)
        offer_datasets(self, opening->source);
}

static void take_workspace(SlOpener *self, Opening *opening)
{
    if (!opening->workspace) {
        sl_notifier_report(self->notifier, _("Could Not Open the Workspace"),
                           opening->error->message);
        return;
    }
    if (opening->error) {
        take_steps(self, opening->workspace->recipe);
        g_autofree char *cause = g_strdup_printf(
            _("%s\n\nThe steps of the workspace were loaded. Open the input where it is now."),
            opening->error->message);
        sl_notifier_report(self->notifier, _("Could Not Open the Input"), cause);
        return;
    }
    bool was_modified = sl_saver_is_modified(self->saver);
    if (!take_source(self, opening, opening->workspace->input))
        return;
    if (!opening->is_unsaved)
        sl_saver_mark_saved(self->saver, opening->location ? opening->location->name : NULL);
    g_signal_emit_by_name(self, "workspace-opened");
    if (was_modified)
        sl_notifier_tell_undoable(self->notifier, _("Your unsaved work was replaced"));
}

static void on_opened(G_GNUC_UNUSED GObject *object, GAsyncResult *result, G_GNUC_UNUSED void *data)
{
    Opening *opening = g_task_get_task_data(G_TASK(result));
    g_autoptr(SlOpener) self = g_weak_ref_get(&opening->opener);
    if (!self)
        return;
    if (opening->content == CONTENT_RECIPE)
        take_recipe(self, opening);
    else if (opening->content == CONTENT_WORKSPACE)
        take_workspace(self, opening);
    else
        take_data(self, opening);
    self->recipes_opening -= opening->expects_recipe;
    self->pending--;
    g_signal_emit_by_name(self, "opening-changed");
}

static void on_learned(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(GTask) task = data;
    ((Opening *)g_task_get_task_data(task))->learned =
        g_task_propagate_pointer(G_TASK(result), NULL);
    g_task_run_in_thread(task, open_in_thread);
}

static void start_opening(SlOpener *self, Opening wanted)
{
    Opening *opening = g_memdup2(&wanted, sizeof wanted);
    opening->expects_recipe = wanted.content == CONTENT_RECIPE;
    self->recipes_opening += opening->expects_recipe;
    if (opening->expects_recipe) {
        g_free(self->newest_recipe);
        self->newest_recipe = g_strdup(wanted.location->name);
    } else if (self->recipes_opening > 0) {
        opening->coming_recipe = g_strdup(self->newest_recipe);
    } else if (sl_saver_has_own_steps(self->saver) && !wanted.is_reopening) {
        opening->recorded = g_strdup(sl_recipe_open_record(sl_model_get_recipe(self->model)));
    }
    opening->serial = ++self->opens_started;
    const SlSource *input = sl_model_get_input(self->model);
    opening->open_input = input ? g_strdup(input->name) : NULL;
    g_weak_ref_init(&opening->opener, self);
    g_autoptr(GTask) task = g_task_new(NULL, NULL, on_opened, NULL);
    g_task_set_task_data(task, opening, free_opening);
    SlRecipe *steps = sl_model_get_recipe(self->model);
    if (input && wanted.location && !opening->expects_recipe && !wanted.is_reopening &&
        sl_recipe_find_tied_step(steps)) {
        opening->painted = sl_recipe_ref(steps);
        sl_scheduler_learn(self->scheduler, on_learned, g_steal_pointer(&task));
    } else {
        g_task_run_in_thread(task, open_in_thread);
    }
    self->pending++;
    g_signal_emit_by_name(self, "opening-changed");
}

void sl_opener_open(SlOpener *self, const char *name, const SlOpenOptions *options)
{
    start_opening(self, (Opening){.location = sl_location_new(name, options)});
}

void sl_opener_reopen(SlOpener *self, const SlOpenOptions *options)
{
    start_opening(self, (Opening){.location = sl_location_new(
                                      sl_model_get_location(self->model)->name, options),
                                  .content = CONTENT_DATA,
                                  .ignores_steps = true,
                                  .is_reopening = true});
}

void sl_opener_open_picture(SlOpener *self, SlLocation *location)
{
    start_opening(self, (Opening){.location = sl_location_ref(location),
                                  .content = CONTENT_DATA,
                                  .ignores_steps = true});
}

void sl_opener_open_recipe(SlOpener *self, const char *path)
{
    start_opening(self,
                  (Opening){.location = sl_location_new(path, NULL), .content = CONTENT_RECIPE});
}

void sl_opener_restore_steps(SlOpener *self)
{
    if (self->exported)
        sl_opener_open_recipe(self, self->exported);
    if (self->original)
        start_opening(self, (Opening){.location = sl_location_new(self->original, NULL),
                                      .content = CONTENT_DATA,
                                      .ignores_steps = true});
}

void sl_opener_open_workspace(SlOpener *self, SlWorkspace *workspace, bool is_unsaved)
{
    start_opening(
        self,
        (Opening){.workspace = workspace, .content = CONTENT_WORKSPACE, .is_unsaved = is_unsaved});
}

bool sl_opener_is_busy(SlOpener *self)
{
    return self->pending > 0;
}

SlDatasetList *sl_opener_get_datasets(SlOpener *self)
{
    const SlSource *input = sl_model_get_input(self->model);
    bool is_of_input = self->datasets && input && self->datasets->serial == input->serial;
    return is_of_input ? self->datasets : NULL;
}

static void sl_opener_finalize(GObject *object)
{
    SlOpener *self = SL_OPENER(object);
    g_clear_pointer(&self->datasets, sl_dataset_list_unref);
    g_free(self->newest_recipe);
    g_free(self->exported);
    g_free(self->original);
    g_object_unref(self->saver);
    g_object_unref(self->scheduler);
    g_object_unref(self->history);
    g_object_unref(self->model);
    g_object_unref(self->notifier);
    G_OBJECT_CLASS(sl_opener_parent_class)->finalize(object);
}

static void sl_opener_class_init(SlOpenerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_opener_finalize;
    sl_signal_add(class, "opening-changed", 0, G_TYPE_NONE);
    sl_signal_add(class, "workspace-opened", 0, G_TYPE_NONE);
    sl_signal_add(class, "steps-found", 1, G_TYPE_POINTER);
    sl_signal_add(class, "steps-offered", 1, G_TYPE_POINTER);
    sl_signal_add(class, "datasets-offered", 1, G_TYPE_POINTER);
    sl_signal_add(class, "datasets-found", 1, G_TYPE_POINTER);
}

static void sl_opener_init(G_GNUC_UNUSED SlOpener *self)
{
}

SlOpener *sl_opener_new(SlNotifier *notifier, SlModel *model, SlHistory *history,
                        SlScheduler *scheduler, SlSaver *saver)
{
    SlOpener *self = g_object_new(SL_TYPE_OPENER, NULL);
    self->notifier = g_object_ref(notifier);
    self->model = g_object_ref(model);
    self->history = g_object_ref(history);
    self->scheduler = g_object_ref(scheduler);
    self->saver = g_object_ref(saver);
    sl_signal_listen(self, scheduler, "input-unreadable", G_CALLBACK(on_input_unreadable));
    sl_signal_listen(self, scheduler, "frame-changed", G_CALLBACK(on_frame_changed));
    return self;
}
