/* The workspace file: a version line, a line each for the input and the view, then a recipe. */
#pragma once

#include "core/engine/recipe.h"
#include "core/io/open.h"
#include "core/view/view.h"

#define SL_WORKSPACE_SIGNATURE "slicelens-workspace"
#define SL_WORKSPACE_EXTENSION ".slicelens"

/* What it takes to open an input again. It owns its texts, and never changes once shared. */
typedef struct {
    char *name;
    SlOpenOptions options;
} SlLocation;

/* `options` may be NULL. */
SlLocation *sl_location_new(const char *name, const SlOpenOptions *options);
/* With the options that the source was opened with, also those that came from a recipe. */
SlLocation *sl_location_of(const SlSource *source, const char *name);
SlLocation *sl_location_ref(SlLocation *location);
void sl_location_unref(SlLocation *location);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlLocation, sl_location_unref)

typedef struct {
    SlLocation *input;
    SlRecipe *recipe;
    SlView view;
    SlViewport viewport; /* its size is not kept */
} SlWorkspace;

void sl_workspace_free(SlWorkspace *workspace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlWorkspace, sl_workspace_free)

/* Paths are relative to `path`. A file that is not there is sought as places.h says. */
SlWorkspace *sl_workspace_parse(const char *text, const char *path, GError **error);
SlWorkspace *sl_workspace_load(const char *path, GError **error);

/* The file holds no absolute path. */
bool sl_workspace_save(const SlWorkspace *workspace, const char *path, GError **error);

/* The text with absolute paths, for a copy that stays in the user's state folder. */
char *sl_workspace_format_private(const SlWorkspace *workspace);
