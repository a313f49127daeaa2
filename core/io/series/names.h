/* The numbers in file names. Each run of digits is one, unless `reads_reals` lets it have decimals,
 * and a sign at the start or after a separator, as in "tilt_-1.5". */
#pragma once

#include "core/data/base.h"

/* The name in lower case, with # for each number. */
char *sl_name_pattern(const char *name, bool reads_reals);

bool sl_name_has_sign(const char *name);
bool sl_name_has_decimals(const char *name);

typedef struct {
    long double step;  /* of the first number that differs; wide enough for a time stamp */
    uint64_t counters; /* a bit for each that does */
} SlNameChange;

/* Of two paths whose names have one pattern. */
SlNameChange sl_names_compare(const char *from, const char *to, bool reads_reals);

/* Number `place` of the path's name, read as a counter. */
long double sl_name_counter(const char *path, int place);

/* T, Z or C if the word before that number names the axis, as in "img_t3_z012_ch1"; else 0. */
char sl_name_axis(const char *path, int place);
