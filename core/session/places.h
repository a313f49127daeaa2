/* Where the files of a workspace lay when it was saved. A workspace is made to be passed on, so it
 * holds no absolute path: these are kept in the user's state folder, under a key that it holds. */
#pragma once

#include "core/data/base.h"

typedef struct SlPlaces SlPlaces;

/* For the workspace at `path`. `key` may be NULL, or unknown on this machine. */
SlPlaces *sl_places_load(const char *path, const char *key);
void sl_places_free(SlPlaces *places);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlPlaces, sl_places_free)

/* Returns the name of a file for the workspace to hold: its relative path, or "elsewhere/NAME"
 * where that would spell out the way from the root or through the user's home. */
char *sl_places_add(SlPlaces *places, const char *file);

/* The path to open for such a name: from the workspace's folder, else where the file lay (`origin`,
 * if given), else beside the workspace. Only an input or a file from elsewhere is sought there. */
char *sl_places_find(const SlPlaces *places, const char *name, const char *origin, bool is_input);

/* Stores the places, and sets `key`, which stays NULL if nothing was stored. It fails only if a
 * file could not be found again without them. */
bool sl_places_save(const SlPlaces *places, char **key, GError **error);
