/* The keys that all boxes of a group share are sorted once. The group is then halved again and
 * again: each half merges in the strip that its boxes also share, and drops the keys that can no
 * longer be a median. */
#include "kernels/filter/median-network.h"

#include <string.h>

/* Room for the exchanges, before those are dropped that no median needs. */
#define EXCHANGES_PER_TAP 160

/* Sorted values. */
typedef struct {
    const int *values;
    int count, stride;
} List;

/* Of boxes, or of keys through all planes. */
typedef struct {
    int x, y, width, height;
} Area;

typedef struct Sorted {
    int width, height;
    const int *values;
    const struct Sorted *next; /* with the same corner */
} Sorted;

typedef struct {
    SlMedianGroup group;
    SlMedianNetwork *network;
    int capacity;
    bool is_full;
    const Sorted **corners;
    Sorted *next_sorted;
    int *spare; /* a stack */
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
    SlMedianNetwork *network = builder->network;
    results[0] = network->values++;
    results[1] = network->values++;
    network->exchanges[network->count++] = (SlExchange){first, second, results[0], results[1]};
}

/* Batcher's odd-even merge, of any lengths. */
static List merge_odd_even(Builder *builder, List a, List b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    List merged = {builder->spare, a.count + b.count, 1};
    int *values = push(builder, merged.count);
    if (merged.count == 2) {
        exchange(builder, *a.values, *b.values, values);
        return merged;
    }
    List even = merge_odd_even(builder, every_other(a, 0), every_other(b, 0));
    List odd = merge_odd_even(builder, every_other(a, 1), every_other(b, 1));
    values[0] = *even.values;
    for (int i = 0; 2 * i + 1 < merged.count; i++)
        if (i < odd.count && i + 1 < even.count)
            exchange(builder, value_at(odd, i), value_at(even, i + 1), &values[2 * i + 1]);
        else
            values[2 * i + 1] = i < odd.count ? value_at(odd, i) : value_at(even, i + 1);
    builder->spare = values + merged.count;
    return merged;
}

/* Merging n values takes at least n - 1 exchanges and fewer than 16 n. Without room for them the
 * result is empty. */
static List merge(Builder *builder, List a, List b)
{
    builder->is_full |= builder->network->count + 16 * (a.count + b.count) > builder->capacity;
    return builder->is_full ? (List){builder->spare, 0, 1} : merge_odd_even(builder, a, b);
}

static List sort_planes(Builder *builder, int x, int y, int first, int count)
{
    if (count > 1) {
        List near = sort_planes(builder, x, y, first, count / 2);
        return merge(builder, near,
                     sort_planes(builder, x, y, first + count / 2, count - count / 2));
    }
    int *value = push(builder, 1);
    *value = (first * builder->network->rows + y) * builder->network->columns + x;
    return (List){value, 1, 1};
}

static const Sorted **corner_of(const Builder *builder, Area keys)
{
    return &builder->corners[keys.y * builder->network->columns + keys.x];
}

static const int *find_sorted(const Builder *builder, Area keys)
{
    for (const Sorted *each = *corner_of(builder, keys); each; each = each->next)
        if (each->width == keys.width && each->height == keys.height)
            return each->values;
    return NULL;
}

typedef struct {
    Area first, second;
} Halves;

static Halves cut(Area area, bool is_across, int length)
{
    if (is_across)
        return (Halves){{area.x, area.y, length, area.height},
                        {area.x + length, area.y, area.width - length, area.height}};
    return (Halves){{area.x, area.y, area.width, length},
                    {area.x, area.y + length, area.width, area.height - length}};
}

/* The merges that are spared if it is sorted already. */
static int spared(const Builder *builder, Area keys)
{
    return find_sorted(builder, keys) ? keys.width * keys.height - 1 : 0;
}

/* Where a third is sorted already, the cut sets that apart. Otherwise it makes long lines, which
 * neighbouring strips will have in common. */
static Halves choose_cut(const Builder *builder, Area keys)
{
    bool is_across = keys.width > 1 && (keys.height == 1 || keys.width <= keys.height);
    Halves best = cut(keys, is_across, (is_across ? keys.width : keys.height) / 2);
    int most = (keys.width * keys.height - 1) / 3;
    for (int i = 1; i < keys.width + keys.height - 1; i++) {
        Halves each = i < keys.width ? cut(keys, true, i) : cut(keys, false, i - keys.width + 1);
        int gain = spared(builder, each.first) + spared(builder, each.second);
        if (gain > most) {
            most = gain;
            best = each;
        }
    }
    return best;
}

static List sort_area(Builder *builder, Area keys)
{
    if (keys.width <= 0 || keys.height <= 0 || builder->is_full)
        return (List){builder->spare, 0, 1};
    List sorted = {find_sorted(builder, keys), keys.width * keys.height * builder->group.depth, 1};
    if (sorted.values)
        return sorted;
    if (keys.width == 1 && keys.height == 1) {
        sorted = sort_planes(builder, keys.x, keys.y, 0, builder->group.depth);
    } else {
        Halves halves = choose_cut(builder, keys);
        List first = sort_area(builder, halves.first);
        sorted = merge(builder, first, sort_area(builder, halves.second));
    }
    const Sorted **corner = corner_of(builder, keys);
    *builder->next_sorted = (Sorted){keys.width, keys.height, sorted.values, *corner};
    *corner = builder->next_sorted++;
    return sorted;
}

/* The keys that lie in all of the boxes. A side may come out below 1. */
static Area shared_keys(SlMedianGroup group, Area boxes)
{
    return (Area){boxes.x + boxes.width - 1, boxes.y + boxes.height - 1,
                  group.width - boxes.width + 1, group.height - boxes.height + 1};
}

static int key_count(Area keys)
{
    return sl_max(keys.width, 0) * sl_max(keys.height, 0);
}

/* What `keys` has beyond `inner`, which it extends to one side. */
static Area strip_beyond(Area keys, Area inner)
{
    if (key_count(inner) == 0)
        return keys;
    bool is_across = keys.width > inner.width;
    if (keys.x < inner.x || keys.y < inner.y)
        return cut(keys, is_across, is_across ? inner.x - keys.x : inner.y - keys.y).first;
    return cut(keys, is_across, is_across ? inner.width : inner.height).second;
}

/* `common` is what is left of the keys in `merged`, which the boxes share. In it and in a box's
 * other keys, `position` lie below the median. */
static void select_medians(Builder *builder, Area boxes, Area merged, List common, int position)
{
    SlMedianGroup group = builder->group;
    Area shared = shared_keys(group, boxes);
    common = merge(builder, common, sort_area(builder, strip_beyond(shared, merged)));
    if (builder->is_full)
        return;
    int others = (group.width * group.height - key_count(shared)) * group.depth;
    int dropped = sl_max(position - others, 0);
    common = (List){common.values + dropped, sl_min(common.count, position + 1) - dropped, 1};
    if (boxes.width == 1 && boxes.height == 1) {
        builder->network->medians[boxes.y * group.across + boxes.x] = *common.values;
        return;
    }
    bool is_across = boxes.width > boxes.height;
    Halves halves = cut(boxes, is_across, (is_across ? boxes.width : boxes.height) / 2);
    select_medians(builder, halves.first, shared, common, position - dropped);
    select_medians(builder, halves.second, shared, common, position - dropped);
}

static void drop_unused(SlMedianGroup group, SlMedianNetwork *network, bool *is_used)
{
    memset(is_used, 0, (size_t)network->values * sizeof *is_used);
    for (int i = 0; i < group.across * group.down; i++)
        is_used[network->medians[i]] = true;
    int first_kept = network->count;
    for (int i = network->count - 1; i >= 0; i--) {
        SlExchange each = network->exchanges[i];
        if (!is_used[each.lesser] && !is_used[each.greater])
            continue;
        is_used[each.first] = is_used[each.second] = true;
        each.lesser = is_used[each.lesser] ? each.lesser : SL_UNUSED_VALUE;
        each.greater = is_used[each.greater] ? each.greater : SL_UNUSED_VALUE;
        network->exchanges[--first_kept] = each;
    }
    network->exchanges += first_kept;
    network->count -= first_kept;
}

static int key_total(SlMedianGroup group)
{
    return (group.width + group.across - 1) * (group.height + group.down - 1) * group.depth;
}

static int capacity(SlMedianGroup group)
{
    return EXCHANGES_PER_TAP * group.width * group.height * group.depth + 16 * key_total(group);
}

/* Each key and each exchange accounts for at most one sorted area, and two values on the stack. */
size_t sl_median_network_bytes(SlMedianGroup group)
{
    return (size_t)(key_total(group) + capacity(group)) *
           (sizeof(Sorted *) + sizeof(Sorted) + sizeof(SlExchange) + 2 * sizeof(int));
}

bool sl_median_network_build(SlMedianGroup group, void *memory, SlMedianNetwork *network)
{
    int keys = key_total(group), items = keys + capacity(group);
    Builder builder = {group, network, capacity(group), .corners = memory};
    memset(builder.corners, 0, (size_t)keys * sizeof(Sorted *));
    builder.next_sorted = (Sorted *)(builder.corners + keys);
    *network =
        (SlMedianNetwork){group.width + group.across - 1, group.height + group.down - 1, keys, keys,
                          .exchanges = (SlExchange *)(builder.next_sorted + items)};
    int *stack = builder.spare = (int *)(network->exchanges + items);
    select_medians(&builder, (Area){0, 0, group.across, group.down}, (Area){0}, (List){stack, 0, 1},
                   group.width * group.height * group.depth / 2);
    if (!builder.is_full)
        drop_unused(group, network, (bool *)stack);
    return !builder.is_full;
}
