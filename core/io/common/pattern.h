/* Regular expressions over bytes. Compiled patterns are kept, so none may come from a file. */
#pragma once

#include "core/data/base.h"

bool sl_matches(const char *pattern, const char *text);

/* What the pattern's first group matches; NULL if it does not match. */
char *sl_match_group(const char *pattern, const char *text);
