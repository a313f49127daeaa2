/* test-ui SUITE [OPTION...]: runs one suite, with the options of GLib's tests. */
#include "tests/ui/suites.h"

#include <glib.h>
#include <stdlib.h>

#define ROW(name) {#name, sl_suite_##name},
static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} suites[] = {SL_SUITES(ROW)};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < G_N_ELEMENTS(suites); i++) {
        if (g_str_equal(argv[1], suites[i].name)) {
            argv[1] = argv[0];
            return suites[i].run(argc - 1, argv + 1);
        }
    }
    g_printerr("usage: test-ui SUITE [OPTION...]\nsuites:");
    for (size_t i = 0; i < G_N_ELEMENTS(suites); i++)
        g_printerr(" %s", suites[i].name);
    g_printerr("\n");
    return EXIT_FAILURE;
}
