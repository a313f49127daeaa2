/* Generated inputs, opened as "sample:NAME". */
#pragma once

#include "core/data/source.h"

#define SL_SAMPLE_PREFIX "sample:"

typedef struct {
    const char *name;
    const char *title;   /* untranslated */
    const char *summary; /* untranslated */
} SlSample;

int sl_sample_count(void);
const SlSample *sl_sample_get(int index);

/* `name` may have the prefix or not. */
SlSource *sl_sample_open(const char *name, GError **error);
