/* The real pointer and keyboard, through xdotool. The display must have no window manager, which
 * leaves the window at its top left corner and sends keys to the window under the pointer. */
#pragma once

#include "tests/ui/driver.h"

SlPoint sl_on_screen(GtkWidget *widget, double x, double y);

/* The main loop turns meanwhile. */
void sl_xdotool(const char *commands);
void sl_point_at(SlPoint point, const char *then);

SlPoint sl_image_on_screen(SlDriver *driver, SlPoint point);

/* Drags through these positions in the image, as "10,5 30,5". A single one makes a click. */
void sl_pointer_drag(SlDriver *driver, const char *points);

/* Clicks the middle of the widget at this path. */
void sl_pointer_click(SlDriver *driver, const char *path);

/* As "ctrl+z Tab". All settles after each. */
void sl_press_keys(SlDriver *driver, const char *keys);
