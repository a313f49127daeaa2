/* Files of one shape as one image. Each is opened only while it is read. */
#pragma once

#include "core/data/source.h"

/* Single images become slices; stacks become time points. `format` is static. If the first file
 * draws on the others by itself, that image is returned. */
SlSource *sl_stack_open(const char *format, const char *name, GPtrArray *paths, GError **error);
