#include "tests/ui/driver.h"

#include "core/recipe/recipe-words.h"

#include <glib/gstdio.h>
#include <time.h>

#define PATIENCE_US (90 * G_TIME_SPAN_SECOND)

void sl_driver_init(int *argc, char ***argv)
{
    g_setenv("GDK_BACKEND", "x11", TRUE);
    g_setenv("GTK_A11Y", "test", TRUE);
    g_setenv("GSETTINGS_BACKEND", "memory", TRUE);
    g_setenv("GSK_RENDERER", "cairo", FALSE);
    g_setenv("ADW_DISABLE_PORTAL", "1", TRUE);
    g_setenv("GTK_USE_PORTAL", "0", TRUE);
    /* Recent files, pasted pictures and unsaved work must not reach the user's own folders. */
    const char *folders[] = {"XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = sl_test_scratch_path(folders[i]);
        g_assert_cmpint(g_mkdir(path, 0700), ==, 0);
        g_setenv(folders[i], path, TRUE);
    }
    g_test_init(argc, argv, NULL);
    gtk_disable_setlocale();
    adw_init();
    sl_widgets_init();
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, NULL);
    /* GTK 4.8 leaks a date whenever it looks for recent files that are too old. */
    g_object_set(gtk_settings_get_default(), "gtk-recent-files-max-age", -1, NULL);
}

static void on_frame(SlDriver *driver)
{
    const SlFrame *frame = sl_scheduler_get_frame(driver->document->scheduler);
    g_assert_cmpint(frame->device.is_cuda, ==, driver->wants_cuda);
    for (int i = 0; i < sl_recipe_length(frame->recipe); i++)
        if (frame->steps[i].findings && !sl_recipe_step(frame->recipe, i)->is_bypassed)
            g_assert_cmpint(frame->steps[i].findings->diagnostics.ran_on_cuda, ==,
                            driver->wants_cuda);
    driver->frames++;
    driver->has_new_frame = true;
}

static void on_painted(SlDriver *driver)
{
    driver->paints++;
    driver->frames_shown += driver->has_new_frame;
    driver->has_new_frame = false;
}

static void on_problem(SlDriver *driver, const char *heading, const char *cause)
{
    if (driver->problems_expected-- <= 0)
        g_error("%s: %s", heading, cause);
    g_free(driver->problem);
    driver->problem = g_strdup(cause);
}

static void on_backend_failed(G_GNUC_UNUSED SlScheduler *scheduler, const char *cause)
{
    g_error("%s", cause);
}

static gboolean on_pulse(void *data)
{
    SlDriver *driver = data;
    int64_t now = g_get_monotonic_time();
    struct timespec spent;
    g_assert_cmpint(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent), ==, 0);
    int64_t busy = spent.tv_sec * G_USEC_PER_SEC + spent.tv_nsec / 1000;
    if (driver->pulses++ > 0) {
        driver->longest_stall_us = MAX(driver->longest_stall_us, now - driver->last_pulse_us);
        driver->longest_busy_us = MAX(driver->longest_busy_us, busy - driver->last_pulse_busy_us);
    }
    driver->last_pulse_us = now;
    driver->last_pulse_busy_us = busy;
    return G_SOURCE_CONTINUE;
}

static void set_up(SlDriver *driver, G_GNUC_UNUSED const void *data)
{
    const char *backend = g_getenv("SLICELENS_TEST_BACKEND");
    SlEngineOptions options = {0};
    g_assert_true(sl_backend_parse(backend ? backend : "cpu", &options.backend, NULL));
    g_assert_cmpint(options.backend, !=, SL_BACKEND_AUTO);
    driver->wants_cuda = options.backend == SL_BACKEND_CUDA;
    driver->document = sl_document_new(&options);
    driver->window = GTK_WIDGET(sl_window_new(NULL, driver->document));
    driver->pulse = g_timeout_add(1, on_pulse, driver);
    g_signal_connect_swapped(driver->document->scheduler, "frame-changed", G_CALLBACK(on_frame),
                             driver);
    g_signal_connect_swapped(driver->document->notifier, "problem", G_CALLBACK(on_problem), driver);
    g_signal_connect(driver->document->scheduler, "backend-failed", G_CALLBACK(on_backend_failed),
                     NULL);
    gtk_window_present(GTK_WINDOW(driver->window));
    g_signal_connect_swapped(gtk_widget_get_frame_clock(driver->window), "after-paint",
                             G_CALLBACK(on_painted), driver);
    SL_WAIT_UNTIL(driver->paints > 0 && sl_scheduler_get_device(driver->document->scheduler));
}

/* Closing the window must let go of the document, and so end its worker. */
static void tear_down(SlDriver *driver, G_GNUC_UNUSED const void *data)
{
    g_assert_cmpint(driver->problems_expected, ==, 0);
    g_signal_handlers_disconnect_by_data(gtk_widget_get_frame_clock(driver->window), driver);
    g_signal_handlers_disconnect_by_data(driver->document->scheduler, driver);
    g_signal_handlers_disconnect_by_data(driver->document->notifier, driver);
    void *model = driver->document->model; /* every part that lived on would hold it */
    g_object_add_weak_pointer(model, &model);
    g_object_add_weak_pointer(G_OBJECT(driver->document), (void **)&driver->document);
    g_object_unref(driver->document);
    gtk_window_destroy(GTK_WINDOW(driver->window));
    SL_WAIT_UNTIL(driver->document == NULL && model == NULL);
    g_source_remove(driver->pulse);
    g_free(driver->problem);
}

void sl_driver_add(const char *path, SlDriverTest test, const void *data)
{
    g_test_add(path, SlDriver, data, set_up, test, tear_down);
}

void sl_driver_turn(int64_t start_us, const char *condition)
{
    if (g_get_monotonic_time() - start_us > PATIENCE_US)
        g_error("gave up waiting for %s", condition);
    g_main_context_iteration(NULL, TRUE);
}

void sl_driver_wait_ms(int milliseconds)
{
    int64_t end = g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
    SL_WAIT_UNTIL(g_get_monotonic_time() >= end);
}

static bool is_idle(SlDriver *driver)
{
    SlActivity activity = sl_scheduler_get_activity(driver->document->scheduler);
    return !activity.is_pending && !sl_opener_is_busy(driver->document->opener) &&
           activity.exports == 0;
}

static void wait_for_paint(SlDriver *driver)
{
    int paints = driver->paints;
    gtk_widget_queue_draw(driver->window);
    SL_WAIT_UNTIL(driver->paints > paints);
}

/* A frame can change the layout, and the canvas then asks for another. */
const SlFrame *sl_driver_settle(SlDriver *driver)
{
    do {
        SL_WAIT_UNTIL(is_idle(driver));
        wait_for_paint(driver);
    } while (!is_idle(driver) || driver->has_new_frame);
    return sl_scheduler_get_frame(driver->document->scheduler);
}

void sl_driver_open(SlDriver *driver, const char *name)
{
    g_assert_true(gtk_widget_activate_action(driver->window, "win.open-named", "s", name));
    sl_driver_settle(driver);
}

void sl_driver_start(SlDriver *driver, const char *input, const char *steps)
{
    g_auto(GStrv) words = g_strsplit(steps, " ", -1);
    g_autoptr(SlRecipe) recipe = sl_recipe_new();
    g_assert_true(sl_recipe_append_words(recipe, (const char *const *)words, NULL));
    sl_model_set_recipe(driver->document->model, recipe, sl_recipe_length(recipe) - 1);
    sl_driver_open(driver, input);
    g_assert_null(sl_driver_settle(driver)->error);
}

void *sl_driver_find_dialog(GType type)
{
    GListModel *windows = gtk_window_get_toplevels();
    for (guint i = 0; i < g_list_model_get_n_items(windows); i++) {
        g_autoptr(GtkWidget) window = g_list_model_get_item(windows, i);
        if (G_OBJECT_TYPE(window) == type && gtk_widget_get_visible(window))
            return window;
    }
    return NULL;
}

static GtkWidget *find_inside(GtkWidget *parent, const char *name)
{
    /* What an expander holds is among its children only while it is open. */
    if (GTK_IS_EXPANDER(parent) && find_inside(gtk_expander_get_child(GTK_EXPANDER(parent)), name))
        gtk_expander_set_expanded(GTK_EXPANDER(parent), TRUE);
    for (GtkWidget *child = gtk_widget_get_first_child(parent); child;
         child = gtk_widget_get_next_sibling(child)) {
        GtkWidget *found =
            g_str_equal(gtk_widget_get_name(child), name) ? child : find_inside(child, name);
        if (found)
            return found;
    }
    return NULL;
}

void *sl_driver_find(SlDriver *driver, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, " ", -1);
    GtkWidget *dialog = sl_driver_find_dialog(g_type_from_name(names[0]));
    GtkWidget *widget = dialog ? dialog : driver->window;
    for (char **name = dialog ? names + 1 : names; *name; name++) {
        widget = find_inside(widget, *name);
        if (!widget)
            g_error("no widget %s in %s", *name, path);
    }
    return widget;
}

GObject *sl_driver_find_controller(SlDriver *driver, const char *path, GType type)
{
    g_autoptr(GListModel) all = gtk_widget_observe_controllers(sl_driver_find(driver, path));
    for (guint i = 0; i < g_list_model_get_n_items(all); i++) {
        g_autoptr(GObject) controller = g_list_model_get_item(all, i);
        if (G_OBJECT_TYPE(controller) == type)
            return controller;
    }
    g_error("%s has no %s", path, g_type_name(type));
}

void sl_driver_add_step(SlDriver *driver, const char *op)
{
    g_autofree char *path = g_strconcat("SlOpChooser ", op, NULL);
    g_assert_true(gtk_widget_activate(sl_driver_find(driver, path)));
}

void sl_driver_click(SlDriver *driver, const char *path)
{
    GtkWidget *button = sl_driver_find(driver, path);
    g_assert_true(gtk_widget_is_visible(button) && gtk_widget_is_sensitive(button));
    g_signal_emit_by_name(button, "clicked");
}

static GtkEditable *find_field(SlDriver *driver, const char *path)
{
    GtkWidget *field = sl_driver_find(driver, path);
    return GTK_EDITABLE(GTK_IS_EDITABLE(field) ? field : find_inside(field, "SlField"));
}

void sl_driver_type(SlDriver *driver, const char *path, const char *text)
{
    GtkEditable *field = find_field(driver, path);
    gtk_editable_set_text(field, text);
    g_signal_emit_by_name(field, "activate");
}

const char *sl_driver_read_field(SlDriver *driver, const char *path)
{
    sl_driver_settle(driver);
    return gtk_editable_get_text(find_field(driver, path));
}

const char *sl_driver_read(SlDriver *driver, const char *path)
{
    GtkWidget *label = sl_driver_find(driver, path);
    if (GTK_IS_INSCRIPTION(label))
        return gtk_inscription_get_text(GTK_INSCRIPTION(label));
    return gtk_widget_is_visible(label) ? gtk_label_get_text(GTK_LABEL(label)) : "";
}

void sl_driver_assert_steps(SlDriver *driver, const char *expected)
{
    const SlFrame *frame = sl_driver_settle(driver);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (int i = 0; i < sl_recipe_length(frame->recipe); i++) {
        const SlOp *op = sl_recipe_step(frame->recipe, i)->op;
        g_autofree char *title = g_strdup_printf("step-%d select GtkLabel", i);
        g_assert_true(g_str_has_prefix(sl_driver_read(driver, title), op->title));
        g_string_append_printf(ids, i > 0 ? " %s" : "%s", op->id);
    }
    g_assert_cmpstr(ids->str, ==, expected);
}

double sl_driver_param(SlDriver *driver, int step, const char *key)
{
    const SlStep *found = sl_model_get_step(driver->document->model, step);
    return sl_param_number(sl_op_find_param(found->op, key, NULL), found->params);
}

GBytes *sl_driver_picture(SlDriver *driver)
{
    cairo_surface_t *surface = sl_driver_settle(driver)->surface;
    return g_bytes_new(cairo_image_surface_get_data(surface),
                       (size_t)cairo_image_surface_get_stride(surface) *
                           (size_t)cairo_image_surface_get_height(surface));
}

bool sl_driver_shows(SlDriver *driver, GBytes *expected)
{
    g_autoptr(GBytes) shown = sl_driver_picture(driver);
    return g_bytes_equal(shown, expected);
}

/* NULL while the widget waits to be drawn again. */
static GskRenderNode *last_drawing(GtkWidget *widget, int *width, int *height)
{
    g_autoptr(GdkPaintable) paintable = gtk_widget_paintable_new(widget);
    *width = gdk_paintable_get_intrinsic_width(paintable);
    *height = gdk_paintable_get_intrinsic_height(paintable);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    gdk_paintable_snapshot(paintable, snapshot, *width, *height);
    return gtk_snapshot_free_to_node(snapshot);
}

cairo_surface_t *sl_driver_capture(SlDriver *driver, GtkWidget *widget)
{
    sl_driver_settle(driver);
    return sl_driver_capture_now(widget);
}

void sl_driver_save_screenshot(SlDriver *driver, const char *name)
{
    const char *folder = g_getenv("SLICELENS_TEST_SHOTS");
    if (!folder)
        return;
    g_autofree char *path = g_strdup_printf("%s/%s.png", folder, name);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0777), ==, 0);
    cairo_surface_t *screen = sl_driver_capture(driver, driver->window);
    g_assert_cmpint(cairo_surface_write_to_png(screen, path), ==, CAIRO_STATUS_SUCCESS);
    cairo_surface_destroy(screen);
}

cairo_surface_t *sl_driver_capture_now(GtkWidget *widget)
{
    int width;
    int height;
    g_autoptr(GskRenderNode) node = NULL;
    SL_WAIT_UNTIL((node = last_drawing(widget, &width, &height)));

    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    cairo_t *cr = cairo_create(surface);
    gsk_render_node_draw(node, cr);
    cairo_destroy(cr);
    cairo_surface_flush(surface);
    return surface;
}

char *sl_driver_find_program(const char *name, const char *ui_folder)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    g_autofree char *built = g_build_filename("..", "..", "ui", ui_folder, NULL);
    const char *places[] = {".", built};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
            return g_steal_pointer(&path);
    }
    return g_strdup(name);
}

static void run_to_success(char **arguments)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;
    int status;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HOME", "/nonexistent", TRUE);
    g_spawn_sync(NULL, arguments, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                 NULL, NULL, NULL, &complaint, &status, &error);
    g_assert_no_error(error);
    if (!g_spawn_check_wait_status(status, NULL))
        g_error("%s failed: %s", arguments[0], complaint);
}

static GBytes *take_file(const char *path)
{
    char *content;
    size_t size;
    g_assert_true(g_file_get_contents(path, &content, &size, NULL));
    g_assert_cmpuint(size, >, 0);
    g_assert_cmpint(g_remove(path), ==, 0);
    return g_bytes_new_take(content, size);
}

void sl_driver_compare_with_cli(SlDriver *driver, const char *extension, ...)
{
    bool is_table = g_str_equal(extension, "csv");
    g_autofree char *name = g_strconcat("export.", extension, NULL);
    g_autofree char *path = sl_test_scratch_path(name);
    g_autofree char *recipe = sl_test_scratch_path("saved.recipe");
    sl_driver_settle(driver);
    g_unlink(recipe);
    sl_exporter_save_recipe(driver->document->exporter, recipe);
    SL_WAIT_UNTIL(g_file_test(recipe, G_FILE_TEST_EXISTS));
    (is_table ? sl_exporter_export_table : sl_exporter_export_image)(driver->document->exporter,
                                                                     path);
    sl_driver_settle(driver);
    g_autoptr(GBytes) from_window = take_file(path);

    g_autofree char *cli = sl_driver_find_program("slicelens-cli", "cli");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, cli, "run", sl_model_get_input(driver->document->model)->name,
                            "--recipe", recipe, is_table ? "--table" : "-o", path, "--backend",
                            driver->wants_cuda ? "cuda" : "cpu", NULL);
    va_list options;
    va_start(options, extension);
    for (const char *word = va_arg(options, const char *); word;
         word = va_arg(options, const char *))
        g_strv_builder_add(builder, word);
    va_end(options);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    run_to_success(arguments);
    g_autoptr(GBytes) from_cli = take_file(path);
    if (!g_bytes_equal(from_window, from_cli))
        g_error("the window's %s differs from that of slicelens-cli", name);
}
