#include "ui/gtk/document/saver.h"

#include "core/io/common/file.h"
#include "core/recipe/reads.h"
#include "core/recipe/recipe-file.h"
#include "ui/gtk/document/signals.h"

#include <gio/gio.h>
#include <string.h>

struct _SlSaver {
    GObject parent_instance;
    SlNotifier *notifier;
    SlModel *model;
    char *workspace_path;
    SlRecipe *saved_recipe; /* as last opened or saved; or NULL */
    SlView saved_view;
    bool is_reopened;   /* with other options, since then */
    SlRecipe *proposal; /* the steps that the user never chose; or NULL */
};

G_DEFINE_FINAL_TYPE(SlSaver, sl_saver, G_TYPE_OBJECT)

bool sl_saver_has_own_steps(SlSaver *self)
{
    const SlRecipe *recipe = sl_model_get_recipe(self->model);
    return sl_recipe_length(recipe) + sl_recipe_count_notes(recipe) > 0 && recipe != self->proposal;
}

bool sl_saver_is_modified(SlSaver *self)
{
    if (!sl_model_get_input(self->model))
        return false;
    bool has_saved_steps =
        self->saved_recipe && sl_recipe_equal(sl_model_get_recipe(self->model), self->saved_recipe);
    if (!self->workspace_path)
        return !has_saved_steps && sl_saver_has_own_steps(self);
    SlView view = sl_model_get_view(self->model), saved = self->saved_view;
    /* Looking at another step drops the range, but is no change to be asked about. */
    if (view.content.step != saved.content.step || view.content.channel != saved.content.channel) {
        sl_style_forget_ranges(&saved.style);
        sl_style_forget_ranges(&view.style);
    }
    return !has_saved_steps || self->is_reopened || !sl_view_looks_alike(&view, &saved);
}

void sl_saver_mark_proposed(SlSaver *self)
{
    g_clear_pointer(&self->proposal, sl_recipe_unref);
    self->proposal = sl_recipe_ref(sl_model_get_recipe(self->model));
    g_signal_emit_by_name(self, "saved-changed");
}

void sl_saver_mark_saved(SlSaver *self, const char *workspace_path)
{
    g_clear_pointer(&self->saved_recipe, sl_recipe_unref);
    self->saved_recipe = sl_recipe_ref(sl_model_get_recipe(self->model));
    self->saved_view = sl_model_get_view(self->model);
    self->is_reopened = false;
    char *path = g_strdup(workspace_path);
    g_free(self->workspace_path);
    self->workspace_path = path;
    g_signal_emit_by_name(self, "saved-changed");
}

void sl_saver_mark_reopened(SlSaver *self, const char *workspace_path)
{
    g_free(self->workspace_path);
    self->workspace_path = g_strdup(workspace_path);
    self->is_reopened = true;
    g_signal_emit_by_name(self, "saved-changed");
}

const char *sl_saver_get_workspace_path(SlSaver *self)
{
    return self->workspace_path;
}

void sl_saver_tell_saved(SlSaver *self, const char *path)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_autofree char *text = g_strdup_printf(_("Saved %s"), name);
    sl_notifier_tell(self->notifier, text);
}

bool sl_saver_may_write(SlSaver *self, const char *path, GError **error)
{
    g_autoptr(SlFileSet) reads =
        sl_list_reads(sl_model_get_input(self->model), sl_model_get_recipe(self->model), NULL);
    return sl_check_not_read(reads, path, error);
}

void sl_saver_save_recipe(SlSaver *self, const SlRecipe *steps, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SlRecipe) recipe = sl_recipe_copy_for(steps, sl_model_get_input(self->model));
    if (!sl_saver_may_write(self, path, &error) || !sl_recipe_save(recipe, path, &error)) {
        sl_notifier_report(self->notifier, _("Could Not Save the Recipe"), error->message);
        return;
    }
    sl_saver_tell_saved(self, path);
    if (!self->workspace_path)
        sl_saver_mark_saved(self, NULL);
}

char *sl_pictures_folder(void)
{
    return g_build_filename(g_get_user_cache_dir(), "slicelens", "pictures", NULL);
}

static bool have_equal_bytes(const char *first, const char *second)
{
    g_autoptr(GMappedFile) a = g_mapped_file_new(first, FALSE, NULL);
    g_autoptr(GMappedFile) b = g_mapped_file_new(second, FALSE, NULL);
    g_autoptr(GBytes) a_bytes = a ? g_mapped_file_get_bytes(a) : NULL;
    g_autoptr(GBytes) b_bytes = b ? g_mapped_file_get_bytes(b) : NULL;
    return a && b && g_bytes_equal(a_bytes, b_bytes);
}

/* The cache may be emptied at any time, and does not move with the workspace. */
static bool make_lasting(SlLocation **input, const char *path, GError **error)
{
    const SlLocation *location = *input;
    g_autofree char *pictures = sl_pictures_folder();
    g_autofree char *folder = g_path_get_dirname(location->name);
    if (!g_str_equal(folder, pictures))
        return true;
    g_autofree char *name = g_path_get_basename(location->name);
    size_t length =
        strlen(path) -
        (g_str_has_suffix(path, SL_WORKSPACE_EXTENSION) ? strlen(SL_WORKSPACE_EXTENSION) : 0);
    g_autofree char *copy_path = g_strdup_printf("%.*s-%s", (int)length, path, name);
    for (int number = 2;
         sl_path_is_taken(copy_path) && !have_equal_bytes(copy_path, location->name); number++) {
        g_free(copy_path);
        copy_path = g_strdup_printf("%.*s-%d-%s", (int)length, path, number, name);
    }
    g_autoptr(GFile) original = g_file_new_for_path(location->name);
    g_autoptr(GFile) copy = g_file_new_for_path(copy_path);
    if (!sl_path_is_taken(copy_path) &&
        !g_file_copy(original, copy, G_FILE_COPY_NONE, NULL, NULL, NULL, error))
        return false;
    SlLocation *lasting = sl_location_new(copy_path, &location->options);
    sl_location_unref(*input);
    *input = lasting;
    return true;
}

bool sl_saver_save_workspace(SlSaver *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SlLocation) input = sl_location_ref(sl_model_get_location(self->model));
    bool is_lasting = make_lasting(&input, path, &error);
    SlWorkspace workspace = sl_model_get_workspace(self->model);
    workspace.input = input;
    if (!is_lasting || !sl_saver_may_write(self, path, &error) ||
        !sl_workspace_save(&workspace, path, &error)) {
        sl_notifier_report(self->notifier, _("Could Not Save the Workspace"), error->message);
        return false;
    }
    sl_saver_tell_saved(self, path);
    sl_notifier_note_file(self->notifier, path);
    sl_saver_mark_saved(self, path);
    return true;
}

static void on_input_changed(SlSaver *self)
{
    g_clear_pointer(&self->workspace_path, g_free);
}

static void sl_saver_finalize(GObject *object)
{
    SlSaver *self = SL_SAVER(object);
    g_free(self->workspace_path);
    g_clear_pointer(&self->saved_recipe, sl_recipe_unref);
    g_clear_pointer(&self->proposal, sl_recipe_unref);
    g_object_unref(self->model);
    g_object_unref(self->notifier);
    G_OBJECT_CLASS(sl_saver_parent_class)->finalize(object);
}

static void sl_saver_class_init(SlSaverClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_saver_finalize;
    sl_signal_add(class, "saved-changed", 0, G_TYPE_NONE);
}

static void sl_saver_init(G_GNUC_UNUSED SlSaver *self)
{
}

SlSaver *sl_saver_new(SlNotifier *notifier, SlModel *model)
{
    SlSaver *self = g_object_new(SL_TYPE_SAVER, NULL);
    self->notifier = g_object_ref(notifier);
    self->model = g_object_ref(model);
    sl_signal_listen(self, model, "input-changed", G_CALLBACK(on_input_changed));
    return self;
}
