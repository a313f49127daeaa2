/* Builds the network for a box that is too large to compile one, and makes each of its exchanges
 * for many groups of boxes at once. */
#include "kernels/filter/cpu/median.h"
#include "kernels/filter/median-network.h"

/* Larger boxes are faster by ranks. */
#define MAX_TAPS 784
#define MAX_SIDE 32
#define ACROSS 4
#define DOWN 8
#define LANES 64

/* The network's values are offsets in a thread's memory, where the tile's keys come first. */
typedef struct {
    SlMedianNetwork network;
    SlKeyLayout layout;
} Plan;

/* Going backwards, a value takes a place at its last use and gives it up where it is made. */
typedef struct {
    const Plan *plan;
    int discard, last;
    int *of_value; /* 0 for none */
    int *vacant, vacancies;
} Places;

static int take_place(Places *places, int value)
{
    const SlMedianNetwork *network = &places->plan->network;
    if (value < network->keys) {
        int line = value / network->columns;
        return sl_key_offset(places->plan->layout, value % network->columns, line % network->rows,
                             line / network->rows);
    }
    int *place = &places->of_value[value];
    if (!*place && places->vacancies > 0)
        *place = places->vacant[--places->vacancies];
    else if (!*place)
        *place = places->last += LANES;
    return *place;
}

static int leave_place(Places *places, int value)
{
    if (value == SL_UNUSED_VALUE)
        return places->discard;
    return places->vacant[places->vacancies++] = places->of_value[value];
}

/* Returns the keys that a thread's memory must hold. `scratch` has two numbers for each value. */
static int place_values(Plan *plan, int depth, int *scratch)
{
    SlMedianNetwork *network = &plan->network;
    int end_of_keys = LANES * (int)sl_divide_up((int64_t)depth * plan->layout.plane_pitch, LANES);
    Places places = {plan, end_of_keys, end_of_keys, scratch, scratch + network->values, 0};
    memset(scratch, 0, network->values * sizeof *scratch);
    for (int i = 0; i < ACROSS * DOWN; i++)
        network->medians[i] = take_place(&places, network->medians[i]);
    for (int i = network->count - 1; i >= 0; i--) {
        SlExchange *each = &network->exchanges[i];
        each->lesser = leave_place(&places, each->lesser);
        each->greater = leave_place(&places, each->greater);
        each->first = take_place(&places, each->first);
        each->second = take_place(&places, each->second);
    }
    return places.last + LANES;
}

SL_VECTORIZED static void filter_tile(const SlMedian *job, SlMedianTile tile)
{
    const Plan *plan = tile.plan;
    int32_t *keys = tile.memory;
    sl_cpu_load_keys(job, tile, plan->layout.row_pitch, plan->network.rows, plan->layout, keys);
    const SlExchange *exchanges = plan->network.exchanges;
    for (int i = 0, count = plan->network.count; i < count; i++) {
        SlExchange each = exchanges[i];
        const int32_t *first = keys + each.first, *second = keys + each.second;
        /* Stores to one cache line are faster in a row than by turns with those to another. */
        int32_t lesser[LANES], greater[LANES];
#pragma GCC unroll 64
        for (int lane = 0; lane < LANES; lane++) {
            lesser[lane] = sl_min(first[lane], second[lane]);
            greater[lane] = sl_max(first[lane], second[lane]);
        }
#pragma GCC unroll 64
        for (int lane = 0; lane < LANES; lane++)
            keys[(ptrdiff_t)each.lesser + lane] = lesser[lane];
#pragma GCC unroll 64
        for (int lane = 0; lane < LANES; lane++)
            keys[(ptrdiff_t)each.greater + lane] = greater[lane];
    }
    for (int64_t y = 0; y < tile.height; y++) {
        const int *places = &plan->network.medians[y * ACROSS];
        float row[LANES * ACROSS];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
#pragma GCC unroll 4
            for (int x = 0; x < ACROSS; x++)
                row[lane * ACROSS + x] = sl_key_value(keys[places[x] + lane]);
        }
        memcpy(tile.result + y * job->x.result_length, row, tile.width * sizeof *row);
    }
}

SlStatus sl_cpu_interpret_median(SlDevice *device, const SlMedian *job)
{
    SlMedianGroup group = {job->x.taps, job->y.taps, job->z.taps, ACROSS, DOWN};
    if (group.width > MAX_SIDE || group.height > MAX_SIDE ||
        (int64_t)group.width * group.height * group.depth > MAX_TAPS)
        return SL_OUT_OF_MEMORY;
    SL_SCRATCH storage = {0};
    SL_SCRATCH scratch = {0};
    Plan plan;
    SL_TRY(sl_buffer_allocate(&storage, device, (int64_t)sl_median_network_bytes(group), 1));
    if (!sl_median_network_build(group, storage.data, &plan.network))
        return SL_OUT_OF_MEMORY;
    int phase = LANES + (plan.network.columns - 1) / ACROSS;
    plan.layout = (SlKeyLayout){ACROSS, phase, ACROSS * phase, ACROSS * phase * plan.network.rows};
    SL_TRY(sl_buffer_allocate(&scratch, device, plan.network.values, 2 * sizeof(int)));
    int64_t bytes = place_values(&plan, group.depth, scratch.data) * (int64_t)sizeof(int32_t);
    return sl_cpu_median_of_tiles(
        device, job, (SlMedianMethod){filter_tile, LANES * ACROSS, DOWN, bytes, &plan});
}
