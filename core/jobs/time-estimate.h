/* How long a job will still take. */
#pragma once

#include "core/data/base.h"

/* As "2:05 left", for a job that began at that monotonic time. NULL while it is too early to say.
 */
char *sl_time_left_describe(int64_t start_us, double fraction);
