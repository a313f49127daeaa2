/* Finds operations by the words that a user types: names, keywords and summaries. */
#pragma once

#include "core/engine/op.h"

typedef struct {
    const SlOp *op;
    const char *settings; /* those of the keyword that was meant, or NULL */
    bool is_exact;        /* the text is a whole name or keyword */
    int rank;             /* higher for a closer match */
} SlOpMatch;

/* An array of SlOpMatch with each operation at most once, the closest first. Letter case, spaces,
 * hyphens and underscores do not count. Both English and the user's language are searched. A text
 * without words matches every operation. */
GArray *sl_op_search(const char *text);

/* As it is typed on the command line: "morphology action=erode". */
char *sl_op_match_format(const SlOpMatch *match);

typedef struct {
    char *key;
    const char *value;
} SlSetting;

/* A keyword's settings, which may be NULL, as an array of SlSetting that owns their texts. */
GArray *sl_settings_split(const char *settings);
