#include "core/recipe/reads.h"

#include "core/io/formats/formats.h"
#include "core/io/open.h"

SlFileSet *sl_param_find_files(const SlParam *param, const void *params)
{
    SlTextRole role = sl_param_role(param, params);
    if (role == SL_TEXT_IMAGE && *sl_param_text(param, params) != '@')
        return sl_source_find_files(sl_param_text(param, params), NULL);
    SlFileSet *files = sl_file_set_new();
    if (role == SL_TEXT_FILE)
        sl_file_set_add(files, sl_param_text(param, params), NULL);
    return files;
}

SlFileSet *sl_list_reads(const SlSource *input, const SlRecipe *recipe, const char *recipe_file)
{
    SlFileSet *reads = sl_file_set_new();
    if (input && input->files && sl_file_set_length(input->files) > 0) {
        sl_file_set_add(reads, input->name, _("this is the input"));
        sl_file_set_add_all(reads, input->files, _("this is a part of the input"));
    }
    for (int index = 0; index < sl_recipe_length(recipe); index++) {
        const SlStep *step = sl_recipe_step(recipe, index);
        for (int i = 0; i < step->op->param_count; i++) {
            const SlParam *param = &step->op->params[i];
            g_autoptr(SlFileSet) files = sl_param_find_files(param, step->params);
            g_autofree char *use =
                g_strdup_printf(_("%s reads this as its %s"), step->op->id, param->key);
            sl_file_set_add_all(reads, files, use);
        }
    }
    if (recipe_file)
        sl_file_set_add(reads, recipe_file, _("this is the input's recipe"));
    return reads;
}

/* An output that is a folder replaces all that lies in it. */
static const SlFileEntry *find_inside(const SlFileSet *reads, const char *path)
{
    g_autofree char *real = sl_path_resolve(path);
    g_autofree char *folder = g_strconcat(real, "/", NULL);
    for (guint i = 0; i < sl_file_set_length(reads); i++) {
        g_autofree char *own = sl_path_resolve(sl_file_set_at(reads, i)->path);
        if (g_str_has_prefix(own, folder))
            return sl_file_set_at(reads, i);
    }
    return NULL;
}

bool sl_check_not_read(const SlFileSet *reads, const char *path, GError **error)
{
    const SlFileEntry *entry = sl_file_set_find(reads, path);
    const SlFormat *format = NULL;
    if (!entry && sl_format_for_output(path, &format, NULL) && format->find_in_folder)
        entry = find_inside(reads, path);
    return !entry ||
           sl_fail(error, SL_ERROR_USAGE, _("%s: %s; choose another name"), path, entry->use);
}
