#include "ui/gtk/document/saver.h"

#include "core/io/common/file.h"
#include "ui/gtk/document/document-private.h"

#include <string.h>

bool sl_document_is_modified(SlDocument *self)
{
    if (!self->input)
        return false;
    bool has_saved_steps = self->saved_recipe && sl_recipe_equal(self->recipe, self->saved_recipe);
    if (!self->workspace_path)
        return !has_saved_steps && sl_recipe_length(self->recipe) > 0 &&
               self->recipe != self->proposal;
    SlView view = self->view;
    /* Looking at another step drops the range, but is no change to be asked about. */
    if (view.content.step != self->saved_view.content.step ||
        view.content.channel != self->saved_view.content.channel) {
        SlView saved = self->saved_view;
        sl_style_forget_ranges(&saved.style);
        sl_style_forget_ranges(&view.style);
        return !has_saved_steps || !sl_view_looks_alike(&view, &saved);
    }
    return !has_saved_steps || !sl_view_looks_alike(&view, &self->saved_view);
}

void sl_document_mark_saved(SlDocument *self, const char *workspace_path)
{
    g_clear_pointer(&self->saved_recipe, sl_recipe_unref);
    self->saved_recipe = sl_recipe_ref(self->recipe);
    self->saved_view = self->view;
    char *path = g_strdup(workspace_path);
    g_free(self->workspace_path);
    self->workspace_path = path;
    g_signal_emit_by_name(self, "history-changed");
}

const char *sl_document_get_workspace_path(SlDocument *self)
{
    return self->workspace_path;
}

SlWorkspace sl_document_get_workspace(SlDocument *self)
{
    return (SlWorkspace){self->location, self->recipe, self->view, self->viewport};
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

bool sl_document_save_workspace(SlDocument *self, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SlLocation) input = sl_location_ref(self->location);
    bool is_lasting = make_lasting(&input, path, &error);
    SlWorkspace workspace = sl_document_get_workspace(self);
    workspace.input = input;
    if (!is_lasting || !sl_document_may_write(self, path, &error) ||
        !sl_workspace_save(&workspace, path, &error)) {
        g_signal_emit_by_name(self, "problem", _("Could Not Save the Workspace"), error->message);
        return false;
    }
    sl_document_tell_saved(self, path);
    g_signal_emit_by_name(self, "file-used", path);
    sl_document_mark_saved(self, path);
    return true;
}
