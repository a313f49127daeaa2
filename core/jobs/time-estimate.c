#include "core/jobs/time-estimate.h"

#include <math.h>

#define MIN_SECONDS 1.0
#define MIN_FRACTION 1e-4

char *sl_time_left_describe(int64_t start_us, double fraction)
{
    double spent = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    if (spent < MIN_SECONDS || fraction < MIN_FRACTION)
        return NULL;
    long long left = llround(ceil(spent * fmax(1 - fraction, 0) / fraction));
    g_autofree char *clock =
        left < 3600 ? g_strdup_printf("%lld:%02lld", left / 60, left % 60)
                    : g_strdup_printf("%lld:%02lld:%02lld", left / 3600, left / 60 % 60, left % 60);
    return g_strdup_printf(_("%s left"), clock);
}
