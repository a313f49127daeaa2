#include "core/recipe/embedded-recipe.h"

#include "core/data/number.h"
#include "core/io/formats/formats.h"
#include "core/recipe/recipe-file.h"

#include <string.h>

#define INPUT_COMMENT "\n# input: "

static char *folder_of(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_path_get_dirname(absolute);
}

static char *name_of(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_path_get_basename(absolute);
}

/* A name is looked for beside the image, and then beside the input. */
static char *find_file(const char *name, const char *image, const char *input)
{
    g_autofree char *here = folder_of(image), *there = folder_of(input ? input : image);
    g_autofree char *first = g_build_filename(here, name, NULL);
    g_autofree char *second = g_build_filename(there, name, NULL);
    bool is_there =
        !g_file_test(first, G_FILE_TEST_EXISTS) && g_file_test(second, G_FILE_TEST_EXISTS);
    return is_there ? g_steal_pointer(&second) : g_steal_pointer(&first);
}

typedef struct {
    const char *image, *input;
} Places;

/* The shortest end of the path that leads back to the file. Where none does, the name alone, or
 * with its folder if alone it would lead to another file. */
static char *shorten_path(const char *path, const void *data)
{
    const Places *places = data;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    const char *harmless = NULL;
    for (const char *end = absolute + strlen(absolute); end-- > absolute;) {
        if (*end != G_DIR_SEPARATOR)
            continue;
        g_autofree char *found = find_file(end + 1, places->image, places->input);
        if (sl_is_same_file(found, absolute))
            return g_strdup(end + 1);
        if (!harmless && !g_file_test(found, G_FILE_TEST_EXISTS))
            harmless = end + 1;
    }
    return harmless ? g_strdup(harmless) : name_of(path);
}

char *sl_embedded_recipe_format(const SlImageOrigin *origin)
{
    g_autoptr(SlRecipe) recipe = sl_recipe_copy_for(origin->recipe, origin->input);
    while (sl_recipe_length(recipe) > origin->last_step + 1)
        sl_recipe_remove(recipe, sl_recipe_length(recipe) - 1);
    const char *input = origin->input->name;
    Places places = {origin->image ? origin->image : input, input};
    g_autofree char *steps = sl_recipe_format_with(recipe, shorten_path, &places);
    g_autofree char *name = g_strdelimit(name_of(input), "\r\n", ' ');
    g_autoptr(GString) text = g_string_new(g_strchomp(steps));
    g_string_append_printf(text, INPUT_COMMENT "%s\n", name);
    const SlSweep *sweep = origin->sweep;
    g_autofree char *key = sweep->count > 0 ? sl_sweep_key(sweep) : NULL;
    if (key)
        g_string_append_printf(text, "# sweep: %d.%s=%s:%s:%d%s\n", sweep->step + 1, key,
                               sl_number_format(sweep->from).text, sl_number_format(sweep->to).text,
                               sweep->count, sweep->is_logarithmic ? ":log" : "");
    if (origin->low != origin->high)
        g_string_append_printf(text, "# range: %s,%s\n", sl_number_format(origin->low).text,
                               sl_number_format(origin->high).text);
    return g_utf8_make_valid(text->str, -1);
}

static char *locate(const char *name, const void *data)
{
    const Places *places = data;
    return find_file(name, places->image, places->input);
}

SlRecipe *sl_embedded_recipe_load(const char *path, const char *input, char **input_name,
                                  GError **error)
{
    g_autofree char *text = sl_embedded_text_read(path, error);
    SlRecipe *recipe =
        text ? sl_recipe_parse_with(text, path, locate, &(Places){path, input}, error) : NULL;
    const char *comment = recipe ? strstr(text, INPUT_COMMENT) : NULL;
    const char *name = comment ? comment + strlen(INPUT_COMMENT) : NULL;
    if (input_name)
        *input_name = name ? g_strndup(name, strcspn(name, "\n")) : NULL;
    return recipe;
}

SlRecipe *sl_recipe_open(const char *path, const char *input, GError **error)
{
    return sl_can_embed_text(path) ? sl_embedded_recipe_load(path, input, NULL, error)
                                   : sl_recipe_load(path, error);
}
