#include "core/io/common/parallel.h"
#include "kernels/runtime/device.h"
#include "ui/gtk/window/window.h"

#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2

typedef struct {
    char **files;
    char *recipe, *backend, *dataset, *axes, *raw, *pixel_size, *kind;
    SlOpenOptions open;
    gboolean wants_version;
    SlEngineOptions engine;
    int exit_status;
} Launch;

static int fail(int status, const char *message)
{
    g_printerr("slicelens: %s\n", message);
    return status;
}

static bool parse_arguments(Launch *launch, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"recipe", 0, 0, G_OPTION_ARG_FILENAME, &launch->recipe,
         N_("Start with the steps of this recipe"), N_("FILE")},
        {"backend", 0, 0, G_OPTION_ARG_STRING, &launch->backend, N_("Where to compute"),
         "auto|cpu|cuda"},
        {"device", 0, 0, G_OPTION_ARG_INT, &launch->engine.device, N_("The number of the GPU"),
         "N"},
        {"threads", 0, 0, G_OPTION_ARG_INT, &launch->engine.threads,
         N_("Threads on the CPU; one per core by default"), "N"},
        {"dataset", 0, 0, G_OPTION_ARG_STRING, &launch->dataset,
         N_("The data set to open in an HDF5 file"), N_("PATH")},
        {"axes", 0, 0, G_OPTION_ARG_STRING, &launch->axes,
         N_("What the stored axes mean, as letters of TZCYX"), "ZYX"},
        {"pixel-size", 0, 0, G_OPTION_ARG_STRING, &launch->pixel_size,
         N_("Replaces the file’s own pixel size"), "0.65um"},
        {"raw", 0, 0, G_OPTION_ARG_STRING, &launch->raw, N_("The layout of a file with no header"),
         "100x512x512,uint16"},
        {"kind", 0, 0, G_OPTION_ARG_STRING, &launch->kind,
         N_("intensity, mask, labels, classes, projections or volume"), N_("KIND")},
        {"version", 0, 0, G_OPTION_ARG_NONE, &launch->wants_version, N_("Print the version"), NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &launch->files, NULL,
         N_("[FILE…]")},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(
        context, _("Opens a window for each FILE: an image, a scan, a folder of numbered images, "
                   "a workspace or sample:NAME."));
    g_option_context_add_main_entries(context, entries, GETTEXT_PACKAGE);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (launch->engine.device < 0 || launch->engine.threads < 0)
        return sl_fail(error, SL_ERROR_USAGE, _("%s: must not be negative"),
                       launch->engine.device < 0 ? "--device" : "--threads");
    launch->open =
        (SlOpenOptions){.dataset = launch->dataset, .axes = launch->axes, .raw = launch->raw};
    if ((launch->pixel_size &&
         !sl_open_options_set(&launch->open, "pixel-size", launch->pixel_size, error)) ||
        (launch->kind && !sl_open_options_set(&launch->open, "kind", launch->kind, error)))
        return false;
    return !launch->backend || sl_backend_parse(launch->backend, &launch->engine.backend, error);
}

/* Only --backend cuda can fail, so whoever typed it reads the answer. */
static void on_backend_failed(Launch *launch, const char *message)
{
    if (launch->exit_status == EXIT_SUCCESS)
        launch->exit_status = fail(EXIT_FAILURE, message);
    g_application_quit(g_application_get_default());
}

static SlWindow *open_window(GtkApplication *application, Launch *launch, const char *file)
{
    g_autoptr(SlDocument) document = sl_document_new(&launch->engine);
    g_signal_connect_swapped(document->scheduler, "backend-failed", G_CALLBACK(on_backend_failed),
                             launch);
    if (launch->recipe)
        sl_opener_open_recipe(document->opener, launch->recipe);
    if (file)
        sl_opener_open(document->opener, file, &launch->open);
    SlWindow *window = sl_window_new(application, document);
    gtk_window_present(GTK_WINDOW(window));
    return window;
}

static void on_activate(GtkApplication *application, Launch *launch)
{
    sl_widgets_init();
    SlWindow *window = launch->files ? NULL : open_window(application, launch, NULL);
    for (char **file = launch->files; file && *file; file++)
        window = open_window(application, launch, *file);
    sl_window_offer_recovery(window);
}

static int run(Launch *launch, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (!parse_arguments(launch, argc, argv, &error))
        return fail(EXIT_USAGE, error->message);
    if (launch->wants_version) {
        g_print("slicelens %s\n", SL_VERSION);
        return EXIT_SUCCESS;
    }
    sl_set_decoding_threads(launch->engine.threads);
    sl_cpu_share_cores();
    if (!gtk_init_check())
        return fail(EXIT_FAILURE, _("cannot open a display; slicelens-cli works without one"));

    /* Not unique: each launch has its own back end and working folder. */
    g_autoptr(AdwApplication) application =
        adw_application_new(SL_APP_ID, G_APPLICATION_NON_UNIQUE);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), launch);
    int status = g_application_run(G_APPLICATION(application), 1, argv);
    return status == EXIT_SUCCESS ? launch->exit_status : status;
}

int main(int argc, char **argv)
{
    sl_init_locale();
    g_set_application_name("Slicelens");
    Launch launch = {0};
    int status = run(&launch, argc, argv);
    g_strfreev(launch.files);
    g_free(launch.recipe);
    g_free(launch.dataset);
    g_free(launch.axes);
    g_free(launch.raw);
    g_free(launch.pixel_size);
    g_free(launch.kind);
    g_free(launch.backend);
    return status;
}
