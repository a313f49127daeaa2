/* What must hold on every screen, found by walking its widgets. */
#pragma once

#include "tests/ui/driver.h"

/* Fails the test for a control that has no accessible name or that Tab does not reach, for a label
 * that is cut short on a step's card, and for a window that needs more than 1280 x 720.
 * `window` may be a popover. */
void sl_audit(SlDriver *driver, GtkWidget *window, const char *screen);
