/* The document as a workspace file, and whether it has work that is in no file. */
#pragma once

#include "ui/gtk/document/document.h"

/* True if the steps, or anything in a workspace that has a file, would be lost by closing. */
bool sl_document_is_modified(SlDocument *self);

/* NULL until a workspace is opened or saved, and again once another input is opened. */
const char *sl_document_get_workspace_path(SlDocument *self);

/* Borrows from the document, which needs an input. */
SlWorkspace sl_document_get_workspace(SlDocument *self);

/* An input from sl_pictures_folder() is copied beside the workspace. */
bool sl_document_save_workspace(SlDocument *self, const char *path);

/* Where pasted pictures and those of the demonstrations lie. It may not exist yet. */
char *sl_pictures_folder(void);
