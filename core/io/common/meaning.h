/* What an image means, as the text that our results carry in every format. It is a key file, and
 * names the shape that it describes. The pixel size is left to the format's own place for it. */
#pragma once

#include "core/data/source.h"

#define SL_MEANING_START "[Slicelens]"

char *sl_meaning_format(const SlImageInfo *info);

/* True if a reader would assume all that the text says. */
bool sl_meaning_is_plain(const SlImageInfo *info);

/* Sets source->states_meaning, unless the text describes another shape: then another program has
 * changed the file, and the text is passed over. */
bool sl_meaning_apply(SlSource *source, const char *text, GError **error);

/* By its name, in any letter case. */
bool sl_kind_parse(const char *name, SlKind *kind);
