/* A folder with all that lies below it. Links count as files, and are not followed. */
#pragma once

#include "core/data/base.h"

/* The files, hidden ones too, as paths from the folder. */
GPtrArray *sl_tree_list(const char *folder, GError **error);

/* Changes with the name, size or time of change of any file in it. Of a file, its own; 0 for none.
 */
uint64_t sl_tree_fingerprint(const char *path);

void sl_tree_remove(const char *path);

/* Removes one file, and the folders between `root` and it that this empties. */
void sl_tree_remove_file(const char *root, const char *name);

/* Moves each file to its place in `to`, which gets the folders that it lacks. Sets errno. */
bool sl_tree_move_into(const char *from, const char *to);
