#include "kernels/tomography/lattice.h"
#include "kernels/tomography/projection.h"

#include <string.h>

/* Radians; it moves the rim of a 2048 pixel slice by 0.03 pixels. */
#define TOLERANCE 2.5e-5
/* Any angle is within twice the tolerance of a lattice as fine as this. */
#define FINEST_STEPS 32768
/* Tenths and twentieths of a degree are lattices that few angles may lie on. */
#define FINE_STEPS 3600

static double half_turns_from_first(const SlDirection *directions, int index)
{
    SlDirection first = directions[0], other = directions[index];
    return atan2(other.sine * first.cosine - other.cosine * first.sine,
                 other.cosine * first.cosine + other.sine * first.sine) /
           SL_PI;
}

/* 0 if there is none. The angle that ruled out one lattice usually rules out the next. */
static int find_steps(const SlDirection *directions, int count, double tolerance, int most)
{
    int suspect = count / 3;
    double half_turns = half_turns_from_first(directions, suspect);
    for (int steps = 1; steps <= most; steps++) {
        int passed = 0;
        while (fabs(half_turns - round(half_turns * steps) / steps) <= tolerance / SL_PI) {
            if (++passed == count)
                return steps;
            suspect = (suspect + 1) % count;
            half_turns = half_turns_from_first(directions, suspect);
        }
    }
    return 0;
}

int sl_lattice_steps(const SlDirection *directions, int count)
{
    /* A subset counts from its own first angle, which can double the errors. */
    int steps = find_steps(directions, count, 2 * TOLERANCE, FINEST_STEPS);
    return steps > 0 ? steps : FINEST_STEPS;
}

int sl_lattice_index(const SlDirection *directions, int index, int steps)
{
    int nearest = (int)lround(half_turns_from_first(directions, index) * steps);
    return (nearest + 2 * steps) % (2 * steps);
}

/* Whether the gaps between the angles, taken round a circle of `period` steps, are all equal but
 * for one. */
static bool is_evenly_spaced(const SlDirection *directions, int count, int steps, int period)
{
    bool is_taken[2 * FINEST_STEPS];
    memset(is_taken, 0, (size_t)period);
    for (int i = 0; i < count; i++)
        is_taken[sl_lattice_index(directions, i, steps) % period] = true;
    /* The usual gap is then the first or the second. */
    int gaps = 0, candidates[2] = {0}, alike[2] = {0};
    for (int index = 1, previous = 0; index <= period; index++) {
        if (!is_taken[index % period])
            continue;
        if (gaps < 2)
            candidates[gaps] = index - previous;
        for (int i = 0; i < 2; i++)
            alike[i] += index - previous == candidates[i];
        previous = index;
        gaps++;
    }
    return sl_max(alike[0], alike[1]) >= gaps - 1;
}

bool sl_log_polar_accepts(const SlDirection *host_directions, int count)
{
    if (count < 1)
        return false;
    int steps = find_steps(host_directions, count, TOLERANCE,
                           sl_clamp(sl_min(count, FINEST_STEPS) * 4, FINE_STEPS, FINEST_STEPS));
    return steps > 0 && (is_evenly_spaced(host_directions, count, steps, steps) ||
                         is_evenly_spaced(host_directions, count, steps, 2 * steps));
}
