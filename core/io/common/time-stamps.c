#include "core/io/common/time-stamps.h"

#include "core/data/number.h"
#include "core/io/common/format.h"

#include <math.h>

/* Each stamp may cost a seek. */
#define MAX_STAMPS 200
/* Stamps are even within half a step, or this share of the whole series: a camera drops frames. */
#define TOLERANCE 0.02

bool sl_source_measure_time_step(SlSource *source, SlReadTime read, const void *data)
{
    int64_t count = MIN(source->info.shape.t, MAX_STAMPS), known = 0;
    double places[MAX_STAMPS], times[MAX_STAMPS];
    for (int64_t i = 0; i < count && count > 1; i++) {
        int64_t t = i * (source->info.shape.t - 1) / (count - 1);
        places[known] = (double)t;
        times[known] = read(data, t);
        known += isfinite(times[known]) != 0;
    }
    if (known < 2)
        return false;
    double duration = times[known - 1] - times[0], farthest = 0;
    double step = sl_length_or_unknown(duration / (places[known - 1] - places[0]));
    if (step == 0)
        return false;
    for (int64_t i = 1; i < known; i++)
        farthest = fmax(farthest, fabs(times[i] - times[0] - step * (places[i] - places[0])));
    bool is_even = farthest <= fmax(step / 2, TOLERANCE * duration);
    source->info.time_step = is_even ? sl_round_digits(step, 6) : 0;
    if (!is_even)
        sl_source_warn(source,
                       _("%s: it has no time step, since its time points lie up to %s s off even "
                         "steps"),
                       source->name, sl_number_format_digits(farthest, 3).text);
    return true;
}
