/* Drives the real window from inside its own process. */
#pragma once

#include "tests/support/support.h"
#include "ui/gtk/window/window.h"

typedef struct {
    SlDocument *document;
    GtkWidget *window;
    bool wants_cuda;
    int frames;       /* that arrived */
    int frames_shown; /* paints that had a new frame */
    int paints;
    bool has_new_frame;
    int problems_expected; /* any other fails the test */
    char *problem;
    guint pulse;
    int64_t pulses, last_pulse_us, longest_stall_us;
    /* The same in the main thread's processor time, which other programs cannot lengthen. */
    int64_t last_pulse_busy_us, longest_busy_us;
} SlDriver;

typedef void (*SlDriverTest)(SlDriver *driver, const void *data);
#define SL_DRIVER_TEST(name) static void name(SlDriver *driver, G_GNUC_UNUSED const void *data)

void sl_driver_init(int *argc, char ***argv);

/* Adds a test that gets a fresh window, on the back end in SLICELENS_TEST_BACKEND. */
void sl_driver_add(const char *path, SlDriverTest test, const void *data);

/* Turns the main loop until the condition holds; fails after a time that only a hang takes. */
#define SL_WAIT_UNTIL(condition)                                                                   \
    for (int64_t wait_start = g_get_monotonic_time(); !(condition);)                               \
    sl_driver_turn(wait_start, #condition)
void sl_driver_turn(int64_t start_us, const char *condition);
void sl_driver_wait_ms(int milliseconds);

/* Waits until nothing is under way and the last frame is on screen, and returns that frame. */
const SlFrame *sl_driver_settle(SlDriver *driver);
void sl_driver_open(SlDriver *driver, const char *name);

/* Opens the input with these steps, which are words as on the command line. */
void sl_driver_start(SlDriver *driver, const char *input, const char *steps);
void sl_driver_add_step(SlDriver *driver, const char *op);

/* Each word of the path is the name or type of a widget inside the one before, as
 * "step-0 sigma GtkScale". The first may be the type of a dialog. The test fails if there is none.
 */
void *sl_driver_find(SlDriver *driver, const char *path);
GObject *sl_driver_find_controller(SlDriver *driver, const char *path, GType type);

/* The dialog of this type that is open, or NULL. */
void *sl_driver_find_dialog(GType type);

void sl_driver_click(SlDriver *driver, const char *path);

/* Chooses the item with this label from the menu inside `path`. */
void sl_driver_choose(SlDriver *driver, const char *path, const char *item);

/* On the canvas, between positions in the image. Equal ones make a click. */
void sl_driver_drag(SlDriver *driver, SlPoint from, SlPoint to);

/* Moves the mouse to a position in the image on "canvas" or "side-canvas". */
void sl_driver_hover(SlDriver *driver, const char *canvas, SlPoint point);

/* What that canvas shows at a position in its image, without the alpha. */
uint32_t sl_driver_color_at(SlDriver *driver, const char *canvas, SlPoint point);

/* The first value of a pixel of the settled frame. */
double sl_driver_probe(SlDriver *driver, int x, int y);

/* Activates an action that takes a text, or with NULL none. */
void sl_driver_act(SlDriver *driver, const char *action, const char *argument);

/* The label with this text in any window that is open, or NULL. */
GtkWidget *sl_driver_find_text(const char *text);

/* Waits for a dialog with this button, and clicks it. */
void sl_driver_answer(const char *button);

/* True if a mask's outline or the mark of a chosen object passes through this position. */
bool sl_driver_is_highlighted(SlDriver *driver, SlPoint point);
bool sl_driver_is_highlighted_on(SlDriver *driver, const char *canvas, SlPoint point);

/* Types into the field inside `path` and presses Enter. */
void sl_driver_type(SlDriver *driver, const char *path, const char *text);

/* A label's text, or "" while it is hidden. */
const char *sl_driver_read(SlDriver *driver, const char *path);

/* Demands these operations, as "canny hough-lines", in the recipe and on the cards. */
void sl_driver_assert_steps(SlDriver *driver, const char *expected);

/* The text in the field at or inside `path`. */
const char *sl_driver_read_field(SlDriver *driver, const char *path);

double sl_driver_param(SlDriver *driver, int step, const char *key);

/* The pixels of the settled frame. */
GBytes *sl_driver_picture(SlDriver *driver);
bool sl_driver_shows(SlDriver *driver, GBytes *expected);

/* What the widget draws, as an ARGB32 surface: once all has settled, or while work goes on. */
cairo_surface_t *sl_driver_capture(SlDriver *driver, GtkWidget *widget);
cairo_surface_t *sl_driver_capture_now(GtkWidget *widget);

/* Into the folder SLICELENS_TEST_SHOTS, if there is one. */
void sl_driver_save_screenshot(SlDriver *driver, const char *name);

/* Beside the test, in this folder under ui/ of the build tree, or else on the PATH. */
char *sl_driver_find_program(const char *name, const char *ui_folder);

/* Exports the step in view, replays the saved recipe with slicelens-cli and the NULL-terminated
 * options, and demands the same bytes. The extension "csv" stands for the table. */
G_GNUC_NULL_TERMINATED
void sl_driver_compare_with_cli(SlDriver *driver, const char *extension, ...);
