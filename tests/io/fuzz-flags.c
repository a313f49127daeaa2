/* The command line's flags, one word a line. */
#include "core/io/common/pattern.h"
#include "core/jobs/shard.h"
#include "tests/io/fuzz.h"
#include "ui/cli/options.h"
#include "ui/cli/picture-flags.h"
#include "ui/cli/print.h"

typedef struct {
    SlCliEngineFlags engine;
    SlCliInputFlags input;
    SlCliPictureFlags picture;
    const char *shard;
} Flags;

static void try_values(const Flags *given, const char *const *words)
{
    GError *error = NULL;
    check_outcome(sl_cli_engine_options(&given->engine, &(SlEngineOptions){0}, &error), &error);
    if (given->shard)
        check_outcome(sl_shard_parse(given->shard, &(SlShard){0}, &error), &error);

    g_autofree char *path = save_bytes("samples", "0123456789abcdef", 16);
    g_autoptr(SlSource) source = sl_cli_open_input(path, &given->input, NULL, NULL);
    if (source)
        read_corner(source, true);

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    SlExport job = {.image_path = "a.png"};
    check_outcome(sl_cli_parse_picture(&given->picture, &job, notes, &error), &error);
    g_autoptr(SlRecipe) recipe = sl_cli_build_recipe(NULL, NULL, words, &error);
    check_outcome(recipe != NULL, &error);
}

void try_flags(const char *text)
{
    g_autofree char *line = g_strconcat("run\n", text, NULL);
    g_auto(GStrv) argv = g_strsplit_set(line, "\r\n", 0);
    for (char **word = argv; *word; word++)
        if (sl_matches("^(-[^-]*h|--help($|=))", *word)) /* help exits; letters combine */
            return;
    Flags given = {0};
    const SlCliFlag flags[] = {
        SL_CLI_ENGINE_FLAGS(given.engine),
        SL_CLI_INPUT_FLAGS(given.input),
        SL_CLI_PICTURE_FLAGS(given.picture),
        {"--shard", "K/N", NULL, &given.shard, NULL},
    };
    SlCliSyntax syntax = {.flags = flags, .flag_count = G_N_ELEMENTS(flags)};
    GError *error = NULL;
    g_autofree const char **words = sl_cli_parse(&syntax, (int)g_strv_length(argv), argv, &error);
    check_outcome(words != NULL, &error);
    if (words)
        try_values(&given, words);
}
