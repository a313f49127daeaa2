/* The flags of a command, which may stand anywhere among its words. */
#pragma once

#include "core/engine/engine.h"
#include "core/engine/recipe.h"
#include "core/io/open.h"

typedef struct {
    const char *name;        /* with its dashes */
    const char *placeholder; /* stands for the value in the help; NULL for a switch */
    const char *help;        /* untranslated; NULL hides the flag */
    const char **value;      /* starts as NULL; receives the value, or a switch's name */
    const char *alias;       /* a second, long name; a single letter needs one */
} SlCliFlag;

typedef struct {
    const char *usage, *description; /* untranslated */
    const SlCliFlag *flags;
    size_t flag_count;
} SlCliSyntax;

/* Sets the flags, and returns the other words after argv[0], NULL-terminated. Free only the array.
 * With --help it prints the help and ends the program. */
const char **sl_cli_parse(const SlCliSyntax *syntax, int argc, char **argv, GError **error);

/* Refuses the words beyond the first `count`. */
bool sl_cli_check_at_most(const char *const *words, int count, GError **error);

bool sl_cli_parse_integer(const char *flag, const char *text, int64_t min, int64_t max,
                          int64_t *value, GError **error);

/* From 0. NULL and the empty text leave it as it is. */
bool sl_cli_parse_index(const char *flag, const char *text, int64_t *index, GError **error);

/* Returns the index of `text` among the NULL-terminated choices, or -1. */
int sl_cli_parse_choice(const char *flag, const char *text, const char *const *choices,
                        GError **error);

/* Puts the flag's name before the message, and returns false. */
bool sl_cli_blame(const char *flag, GError **error);

typedef struct {
    const char *backend, *device, *threads, *memory;
} SlCliEngineFlags;

typedef struct {
    const char *dataset, *axes, *pixel_size, *raw, *kind;
} SlCliInputFlags;

/* Rows for a command's table of flags. */
/* clang-format off */
#define SL_CLI_ENGINE_FLAGS(given)                                                                 \
    {"--backend", "auto|cpu|cuda", N_("Where to compute (default: auto)"), &(given).backend, NULL},\
    {"--device", "N[,N...]", N_("The GPUs' numbers (default: 0)"), &(given).device, NULL},         \
    {"--threads", "N", N_("CPU threads (default: one per core)"), &(given).threads, NULL},         \
    {"--memory", "SIZE", N_("Maximum memory for images, as 512M or 8G"), &(given).memory, NULL}

#define SL_CLI_INPUT_FLAGS(given)                                                                  \
    {"--dataset", "NAME", N_("The data set, scene or page; or its number"), &(given).dataset, NULL},             \
    {"--axes", "ZYX", N_("The input's axes, as letters of TZCYX"), &(given).axes, NULL},           \
    {"--pixel-size", "SIZE", N_("As 0.65um or 0.5,0.5,2um"), &(given).pixel_size, NULL},      \
    {"--raw", "LAYOUT", N_("A file with no header, as 100x512x512,uint16"), &(given).raw, NULL}, \
    {"--kind", "KIND", N_("intensity, mask, labels, classes, projections or volume"),              \
     &(given).kind, NULL}

#define SL_CLI_DTYPE_FLAG(given)                                                                   \
    {"--dtype", "uint8|uint16|float32", N_("How the values are stored"), &(given), NULL}

#define SL_CLI_JSON_FLAG(given) {"--json", NULL, N_("Print JSON"), &(given), NULL}
/* clang-format on */

bool sl_cli_engine_options(const SlCliEngineFlags *given, SlEngineOptions *options, GError **error);

/* `name` is NULL when the command was given no input. The flags overrule what `recipe` has
 * recorded; it may be NULL, and the options borrow from it. */
SlSource *sl_cli_open_input(const char *name, const SlCliInputFlags *given, const SlRecipe *recipe,
                            GError **error);
bool sl_cli_open_options(const SlCliInputFlags *given, const SlRecipe *recipe,
                         SlOpenOptions *options, GError **error);

bool sl_cli_parse_dtype(const char *text, SlDtype *dtype, GError **error);

/* The steps of a recipe or an exported image at `path`, then the NULL-terminated words. `path` and
 * `input` may be NULL. */
SlRecipe *sl_cli_build_recipe(const char *path, const char *input, const char *const *steps,
                              GError **error);
