/* Neighbouring boxes have most lines in common. Those are merged once, the keys that can no longer
 * be a median are dropped, and each half of the boxes then merges in its own lines. A line is all
 * the keys of a box in one row. */
#include "kernels/cpu/median-network.h"

/* Larger boxes are faster by ranks. */
#define MOST_TAPS 529
#define MOST_HEIGHT 32
#define MOST_LINES (SL_MEDIAN_ROWS + MOST_HEIGHT)
/* Room for the exchanges, before those are dropped that no median needs. */
#define EXCHANGES_PER_TAP 96

/* Sorted values. One below `inputs` is the offset of a key, and the others count the two results of
 * each exchange. */
typedef struct {
    const int *values;
    int count, stride;
} List;

typedef struct {
    const SlMedian *job;
    SlMedianNetwork *network;
    int columns, rows, inputs;
    SlExchange *exchanges;
    int count, capacity;
    int *spare; /* a stack, with room for four values for each exchange */
    const int *bands[MOST_LINES][MOST_HEIGHT + 1]; /* sorted, by first line and count */
} Builder;

static int value_at(List list, int index)
{
    return list.values[(ptrdiff_t)index * list.stride];
}

static List every_other(List list, int first)
{
    return (List){list.values + (ptrdiff_t)first * list.stride, (list.count + 1 - first) / 2,
                  2 * list.stride};
}

static int *push(Builder *builder, int count)
{
    builder->spare += count;
    return builder->spare - count;
}

static void exchange(Builder *builder, int first, int second, int *results)
{
    results[0] = builder->inputs + 2 * builder->count;
    results[1] = results[0] + 1;
    if (builder->count < builder->capacity)
        builder->exchanges[builder->count++] = (SlExchange){first, second, results[0], results[1]};
}

/* Batcher's odd-even merge, of any lengths. */
static List merge(Builder *builder, List a, List b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    List merged = {builder->spare, a.count + b.count, 1};
    int *values = push(builder, merged.count);
    if (merged.count == 2) {
        exchange(builder, *a.values, *b.values, values);
        return merged;
    }
    List even = merge(builder, every_other(a, 0), every_other(b, 0));
    List odd = merge(builder, every_other(a, 1), every_other(b, 1));
    values[0] = *even.values;
    for (int i = 0; 2 * i + 1 < merged.count; i++)
        if (i < odd.count && i + 1 < even.count)
            exchange(builder, value_at(odd, i), value_at(even, i + 1), &values[2 * i + 1]);
        else
            values[2 * i + 1] = i < odd.count ? value_at(odd, i) : value_at(even, i + 1);
    builder->spare = values + merged.count;
    return merged;
}

static List sort_taps(Builder *builder, int line, int first, int count)
{
    if (count > 1) {
        List lower = sort_taps(builder, line, first, count / 2);
        return merge(builder, lower,
                     sort_taps(builder, line, first + count / 2, count - count / 2));
    }
    int *value = push(builder, 1), width = builder->job->x.taps;
    *value = (first / width * builder->rows + line) * builder->columns + first % width;
    return (List){value, 1, 1};
}

static List sort_lines(Builder *builder, int first, int count)
{
    int length = builder->job->x.taps * builder->job->z.taps;
    const int **known = &builder->bands[first][count];
    if (!*known && count == 1) {
        *known = sort_taps(builder, first, 0, length).values;
    } else if (!*known) {
        int part = 1 << (31 - __builtin_clz(count - 1));
        List upper = sort_lines(builder, first, part);
        *known = merge(builder, upper, sort_lines(builder, first + part, count - part)).values;
    }
    return (List){*known, count * length, 1};
}

/* `common` holds what is left of the lines that `count` boxes share, and the median has `position`
 * lower keys in it and in a box's other lines. */
static void select_medians(Builder *builder, int first, int count, List common, int position)
{
    const SlMedian *job = builder->job;
    int dropped = sl_max(position - (count - 1) * job->x.taps * job->z.taps, 0), half = count / 2;
    common = (List){common.values + dropped, sl_min(common.count, position + 1) - dropped, 1};
    if (count == 1) {
        builder->network->medians[first] = *common.values;
        return;
    }
    List above = merge(builder, common, sort_lines(builder, first + half - 1, half));
    select_medians(builder, first, half, above, position - dropped);
    List below = merge(builder, common, sort_lines(builder, first + job->y.taps, half));
    select_medians(builder, first + half, half, below, position - dropped);
}

/* Going backwards, a value takes a place at its last use and gives it up where it is made. */
typedef struct {
    int inputs, end;
    int *of_value; /* 0 for none */
    int *vacant, vacancies;
} Places;

static int take_place(Places *places, int value)
{
    if (value < places->inputs)
        return value;
    int *place = &places->of_value[value - places->inputs];
    if (!*place && places->vacancies > 0)
        *place = places->vacant[--places->vacancies];
    else if (!*place)
        *place = places->end += SL_MEDIAN_LANES;
    return *place;
}

/* A value that nothing uses goes to the place after the inputs. */
static int leave_place(Places *places, int value)
{
    int place = places->of_value[value - places->inputs];
    if (place)
        places->vacant[places->vacancies++] = place;
    return place ? place : places->inputs;
}

static void place_values(const Builder *builder, int *scratch)
{
    SlMedianNetwork *network = builder->network;
    Places places = {builder->inputs, builder->inputs, scratch,
                     scratch + (ptrdiff_t)2 * builder->count, 0};
    memset(scratch, 0, 2 * sizeof *scratch * builder->count);
    for (int row = 0; row < SL_MEDIAN_ROWS; row++)
        network->medians[row] = take_place(&places, network->medians[row]);
    int kept = builder->count;
    for (int i = builder->count - 1; i >= 0; i--) {
        SlExchange each = builder->exchanges[i];
        each.lesser = leave_place(&places, each.lesser);
        each.greater = leave_place(&places, each.greater);
        if (each.lesser == each.greater)
            continue;
        each.first = take_place(&places, each.first);
        each.second = take_place(&places, each.second);
        builder->exchanges[--kept] = each;
    }
    network->exchanges = builder->exchanges + kept;
    network->count = builder->count - kept;
    network->memory = places.end + SL_MEDIAN_LANES;
}

SlStatus sl_median_network_build(SlDevice *device, const SlMedian *job, SlBuffer *storage,
                                 SlMedianNetwork *network)
{
    *network = (SlMedianNetwork){0};
    int height = job->y.taps;
    int64_t taps = (int64_t)job->x.taps * height * job->z.taps;
    if (taps > MOST_TAPS || height > MOST_HEIGHT)
        return SL_OK;
    Builder builder = {job, network, SL_MEDIAN_LANES + job->x.taps - 1, SL_MEDIAN_ROWS + height - 1,
                       .capacity = EXCHANGES_PER_TAP * (int)taps};
    builder.inputs =
        SL_MEDIAN_LANES *
        (int)sl_divide_up((int64_t)builder.columns * builder.rows * job->z.taps, SL_MEDIAN_LANES);
    SL_TRY(sl_buffer_allocate(storage, device, builder.capacity,
                              sizeof(SlExchange) + 4 * sizeof(int)));
    builder.exchanges = storage->data;
    int *scratch = builder.spare = (int *)(builder.exchanges + builder.capacity);

    int group = sl_min(1 << (31 - __builtin_clz(sl_max(height * 2 / 3, 1))), SL_MEDIAN_ROWS);
    for (int first = 0; first < SL_MEDIAN_ROWS; first += group)
        select_medians(&builder, first, group,
                       sort_lines(&builder, first + group - 1, height - group + 1), (int)taps / 2);
    if (builder.count < builder.capacity)
        place_values(&builder, scratch);
    return SL_OK;
}
