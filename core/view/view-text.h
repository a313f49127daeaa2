/* A view and its viewport as key=value words. */
#pragma once

#include "core/view/view.h"

/* Each word follows a space. */
void sl_view_append_words(GString *text, const SlView *view, const SlViewport *viewport);

/* The value of a known key, to be freed. */
char *sl_view_get(const SlView *view, const char *key);

bool sl_view_set(SlView *view, SlViewport *viewport, const char *key, const char *value,
                 GError **error);
