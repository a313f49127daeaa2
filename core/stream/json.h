/* JSON as the programs write it. */
#pragma once

#include <json-glib/json-glib.h>

/* Indented, with a last newline. */
char *sl_json_format(JsonBuilder *json);
