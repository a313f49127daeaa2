/* Ready demonstrations. Each is a workspace and a thumbnail in resources/demos/. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

typedef struct {
    const char *name;
    const char *title, *advice; /* untranslated */
    int step;                   /* whose sliders the advice speaks of */
} SlDemo;

/* NULL past the last. */
const SlDemo *sl_demo_get(int index);
const SlDemo *sl_demo_find(const char *name);

/* A photograph that it needs is put into sl_pictures_folder(). */
SlWorkspace *sl_demo_load(const SlDemo *demo, GError **error);
