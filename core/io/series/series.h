/* The runs of numbered image files in a folder. */
#pragma once

#include "core/io/common/format.h"

/* The names of the files that may hold its angles. */
#define SL_ANGLE_FILE "(?i)^[^.]*(angle|theta|tilt).*\\.(txt|csv|tsv|dat)$|^[^.].*\\.(raw)?tlt$"

/* As the names of the files, or of their subfolder, suggest. */
typedef enum {
    SL_ROLE_IMAGE,
    SL_ROLE_FLAT,
    SL_ROLE_DARK,
} SlRole;

/* Files whose names differ only in their numbers and their letter case. */
typedef struct {
    char *pattern;    /* the name in lower case, with # for each number */
    GPtrArray *paths; /* in numeric order */
    bool is_numbered;
    SlRole role;
    const SlFormat *format;
    bool reads_reals; /* see names.h */
} SlSeries;

/* Returns SlSeries pointers, the longest first. Files other than images are skipped. Subfolders of
 * flats and darks are included, and so is the only subfolder of images if the folder has none. */
GPtrArray *sl_series_find(const char *folder, GError **error);

typedef struct {
    const char *repeat; /* a path with the same numbers as the one before it, or NULL */
    const char *gap;    /* the first path after an uneven step, or NULL */
    bool has_two_counters;
} SlSeriesFaults;

SlSeriesFaults sl_series_check(const SlSeries *series);
