/* Looking things up in JSON that a file holds. Every function takes NULL, or a node of another
 * type, for something that is absent. */
#pragma once

#include "core/data/base.h"

#include <json-glib/json-glib.h>

/* Messages start with `subject`. */
JsonNode *sl_json_parse(const char *text, int64_t size, const char *subject, GError **error);
JsonNode *sl_json_load(const char *path, GError **error);

/* `path` has the names of members within one another, between slashes. A null is absent. */
JsonNode *sl_json_member(JsonNode *node, const char *path);
JsonNode *sl_json_element(JsonNode *node, int64_t index);
int64_t sl_json_length(JsonNode *node);

const char *sl_json_text(JsonNode *node, const char *absent);

/* Also from a text, as "NaN" or "1e-9". */
double sl_json_number(JsonNode *node, double absent);
