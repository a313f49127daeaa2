/* The names and colours of the classes from 1 on, or of channels, written as
 * "NAME#RRGGBB,NAME#RRGGBB...". Either part may be missing. A comma, # or % in a name is written as
 * in a URL. */
#pragma once

#include "core/data/info.h"

/* An array of SlChannel that owns its names, indexed by the number of the class. Fails with the
 * cause alone. */
GArray *sl_class_list_parse(const char *text, GError **error);
char *sl_class_list_format(const GArray *list);
