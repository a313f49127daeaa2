#include "ui/cli/commands.h"
#include "ui/cli/interrupt.h"
#include "ui/cli/print.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    const char *summary; /* untranslated */
    int (*run)(int argc, char **argv);
} Command;

static const Command commands[] = {
    {"run", N_("Apply steps or a recipe to an input, and write the results"), sl_cli_run},
    {"batch", N_("Apply a recipe to many inputs"), sl_cli_batch},
    {"info", N_("Describe an input"), sl_cli_info},
    {"ops", N_("List the operations and their parameters"), sl_cli_ops},
    {"formats", N_("List the file formats that are read and written"), sl_cli_formats},
    {"devices", N_("List the processor and the GPUs"), sl_cli_devices},
    {"bench", N_("Time the operations on this machine"), sl_cli_bench},
};

static int print_help(void)
{
    printf(_("Usage: %s COMMAND [WORD...]\n\n"
             "Filters, segments and reconstructs scientific images.\n\nCommands:\n"),
           SL_CLI_NAME);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        printf("  %-9s %s\n", commands[i].name, _(commands[i].summary));
    printf(_("\n'%s COMMAND --help' gives a command's flags, and --version the version.\n"),
           SL_CLI_NAME);
    return EXIT_SUCCESS;
}

static const Command *find_command(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(commands[i].name, name))
            return &commands[i];
    sl_fail(error, SL_ERROR_USAGE, _("%s: no such command; see '%s --help'"), name, SL_CLI_NAME);
    return NULL;
}

static int dispatch(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc < 1) {
        sl_fail(&error, SL_ERROR_USAGE, _("a command is missing; see '%s --help'"), SL_CLI_NAME);
        return sl_cli_fail(error);
    }
    if (sl_cli_is_help(argv[0]) || g_str_equal(argv[0], "help"))
        return print_help();
    if (g_str_equal(argv[0], "--version")) {
        puts(SL_CLI_NAME " " SL_VERSION);
        return EXIT_SUCCESS;
    }
    const Command *command = find_command(argv[0], &error);
    return command ? command->run(argc, argv) : sl_cli_fail(error);
}

int main(int argc, char **argv)
{
    sl_init_locale();
    int status = sl_cli_finish(dispatch(argc - 1, argv + 1));
    if (status != EXIT_SUCCESS)
        sl_interrupt_pass_on();
    return status;
}
