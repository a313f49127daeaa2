/* Lines of key=value words, as in recipes and workspaces. */
#pragma once

#include "core/data/base.h"

/* The words of a line, with shell-style quotes. */
bool sl_split_words(const char *line, char ***words, GError **error);

/* Cuts the word at its first `=`, and returns what follows. */
const char *sl_split_setting(char *word, GError **error);

/* Appends " key=value", in quotes where the value needs them. */
void sl_append_setting(GString *text, const char *key, const char *value);
