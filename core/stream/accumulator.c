#include "core/stream/accumulator.h"

#define EVERY_STEP (-1)

/* Where the results of one box lie in the step's table and list of values. */
typedef struct {
    SlBox box;
    int64_t first_row, rows, first_value, values;
} Part;

typedef SL_LIST(int64_t) Integers;

typedef struct {
    SL_LIST(Part) parts; /* in the order of arrival */
    Integers order;      /* their indices, by box */
    Integers first_rows; /* the distinct y of their boxes, rising */
    SL_LIST(SlNamedValue) values;
    SlFindings *fitted, *sum;
    bool shares_table; /* with a record or a caller, so it is copied before it grows */
} Step;

struct SlAccumulator {
    const SlPlan *plan;
    Step *steps;
    int step_count, open_step;
    uint64_t pass;
};

static void clear_step(Step *step)
{
    sl_list_free(&step->parts);
    sl_list_free(&step->order);
    sl_list_free(&step->first_rows);
    sl_list_free(&step->values);
    g_clear_pointer(&step->fitted, sl_findings_unref);
    g_clear_pointer(&step->sum, sl_findings_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Step, clear_step)

SlAccumulator *sl_accumulator_new(const SlPlan *plan, int steps)
{
    SlAccumulator *accumulator = g_new(SlAccumulator, 1);
    *accumulator =
        (SlAccumulator){plan, g_new0(Step, steps), steps, EVERY_STEP, sl_provenance_begin_pass()};
    return accumulator;
}

void sl_accumulator_free(SlAccumulator *accumulator)
{
    for (int i = 0; i < accumulator->step_count; i++)
        clear_step(&accumulator->steps[i]);
    g_free(accumulator->steps);
    g_free(accumulator);
}

static int64_t compare_boxes(SlBox a, SlBox b)
{
    const int64_t leads[] = {a.t - b.t, a.z.start - b.z.start, a.y.start - b.y.start,
                             a.z.count - b.z.count, a.y.count - b.y.count};
    for (size_t i = 0; i < G_N_ELEMENTS(leads); i++)
        if (leads[i] != 0)
            return leads[i];
    return 0;
}

static const Part *part_by_rank(const Step *step, int64_t rank)
{
    g_assert(step->sum && step->order.items);
    return &step->parts.items[step->order.items[rank]];
}

/* The number of parts whose box comes before this one. */
static int64_t rank_of_box(const Step *step, SlBox box)
{
    int64_t low = 0, high = step->order.count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (compare_boxes(part_by_rank(step, middle)->box, box) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* There must be room. Boxes come in rising order but for a few, so little is moved. */
static void insert(Integers *list, int64_t index, int64_t value)
{
    memmove(list->items + index + 1, list->items + index,
            (size_t)(list->count++ - index) * sizeof value);
    list->items[index] = value;
}

/* Returns true if a box has started at that row before. */
static bool note_first_row(Integers *rows, int64_t y)
{
    int64_t low = 0, high = rows->count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (rows->items[middle] < y)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_known = low < rows->count && rows->items[low] == y;
    if (!is_known)
        insert(rows, low, y);
    return is_known;
}

static SlStatus add_rows(Step *step, SlTable *table, int64_t first, int64_t rows)
{
    SlTable **own = &step->sum->results.table;
    if (!*own && rows == table->rows) {
        *own = sl_table_ref(table);
        step->shares_table = true;
        return SL_OK;
    }
    if (!*own || step->shares_table) {
        SlTable *copy = *own ? sl_table_copy(*own, 0, (*own)->rows) : sl_table_copy(table, 0, 0);
        if (!copy)
            return SL_OUT_OF_MEMORY;
        g_clear_pointer(own, sl_table_unref);
        *own = copy;
        step->shares_table = false;
    }
    return sl_table_append(*own, table, first, rows);
}

/* `part` points into `table`, which may be NULL, and into `values`. A failure adds nothing. */
static SlStatus add_part(Step *step, Part part, SlTable *table, const SlNamedValue *values)
{
    int64_t rank = rank_of_box(step, part.box);
    if (rank < step->order.count && sl_box_equal(part_by_rank(step, rank)->box, part.box))
        return SL_OK;
    SL_TRY(SL_LIST_RESERVE(&step->parts, 1));
    SL_TRY(SL_LIST_RESERVE(&step->order, 1));
    SL_TRY(SL_LIST_RESERVE(&step->first_rows, 1));
    SL_TRY(SL_LIST_RESERVE(&step->values, part.values));
    if (table)
        SL_TRY(add_rows(step, table, part.first_row, part.rows));

    insert(&step->order, rank, step->parts.count);
    step->parts.items[step->parts.count++] =
        (Part){part.box, table ? step->sum->results.table->rows - part.rows : 0, part.rows,
               step->values.count, part.values};
    bool repeats_rows = note_first_row(&step->first_rows, part.box.y.start);
    for (int64_t i = 0; i < part.values; i++) {
        SlNamedValue named = step->values.items[step->values.count++] =
            values[part.first_value + i];
        named.value -= repeats_rows ? named.of_rows : 0;
        sl_findings_add_named(step->sum, named);
    }
    return SL_OK;
}

static void add_diagnostics(Step *step, SlFindings *fitted, const SlFindings *found,
                            bool ran_on_cuda)
{
    if (!step->sum) {
        step->sum = sl_findings_new();
        step->sum->diagnostics.ran_on_cuda = true;
        step->fitted = fitted ? sl_findings_ref(fitted) : NULL;
    }
    sl_findings_merge_diagnostics(step->sum, found);
    step->sum->diagnostics.ran_on_cuda &= ran_on_cuda;
}

static bool is_open(const SlAccumulator *accumulator, int step)
{
    return accumulator->open_step == EVERY_STEP || accumulator->open_step == step;
}

static SlStatus add_record(const SlRecord *record, void *data)
{
    SlAccumulator *accumulator = data;
    const SlResults *results = &record->found->results;
    Part part = {record->box, .rows = results->table ? results->table->rows : 0,
                 .values = results->values->len};
    for (int i = 0; i < accumulator->step_count; i++) {
        const SlNode *node = sl_plan_node(accumulator->plan, i);
        if (!node || node->step != i || !is_open(accumulator, i) ||
            !sl_key_equal(node->key, record->key))
            continue;
        Step *step = &accumulator->steps[i];
        add_diagnostics(step, record->fitted, record->found, record->all->diagnostics.ran_on_cuda);
        SL_TRY(add_part(step, part, results->table, (const void *)results->values->data));
    }
    return SL_OK;
}

SlStatus sl_accumulator_add(SlAccumulator *accumulator, SlProvenance *provenance)
{
    return sl_provenance_visit(provenance, accumulator->pass, add_record, accumulator);
}

static SlStatus merge_steps(Step *own, const Step *other)
{
    g_auto(Step) merged = {0};
    const Step *both[] = {own, other};
    for (int i = 0; i < 2; i++)
        if (both[i]->sum)
            add_diagnostics(&merged, both[i]->fitted, both[i]->sum,
                            both[i]->sum->diagnostics.ran_on_cuda);
    for (int64_t next[2] = {0, 0}; next[0] + next[1] < own->parts.count + other->parts.count;) {
        int i = next[0] == own->parts.count || (next[1] < other->parts.count &&
                                                compare_boxes(part_by_rank(other, next[1])->box,
                                                              part_by_rank(own, next[0])->box) < 0);
        SL_TRY(add_part(&merged, *part_by_rank(both[i], next[i]++), both[i]->sum->results.table,
                        both[i]->values.items));
    }
    Step old = *own;
    *own = merged;
    merged = old;
    return SL_OK;
}

SlStatus sl_accumulator_absorb(SlAccumulator *accumulator, const SlAccumulator *other)
{
    for (int i = 0; i < accumulator->step_count; i++)
        if (is_open(accumulator, i))
            SL_TRY(merge_steps(&accumulator->steps[i], &other->steps[i]));
    return SL_OK;
}

void sl_accumulator_restart(SlAccumulator *accumulator, int step)
{
    clear_step(&accumulator->steps[step]);
    accumulator->open_step = step;
    accumulator->pass = sl_provenance_begin_pass();
}

bool sl_accumulator_has(const SlAccumulator *accumulator, int step)
{
    return accumulator->steps[step].parts.count > 0;
}

const SlTable *sl_accumulator_table(const SlAccumulator *accumulator, int step)
{
    const Step *own = &accumulator->steps[step];
    if (own->fitted && own->fitted->results.table)
        return own->fitted->results.table;
    return own->sum ? own->sum->results.table : NULL;
}

/* Looks among the later boxes that start within its slices, and there only at those that start
 * before its last row. */
static bool overlaps_later_box(const Step *step, int64_t rank)
{
    SlBox box = part_by_rank(step, rank)->box;
    for (rank++; rank < step->order.count;) {
        SlBox other = part_by_rank(step, rank)->box;
        if (other.t != box.t || other.z.start >= sl_span_end(box.z))
            return false;
        if (sl_box_overlaps(box, other))
            return true;
        rank = other.y.start < sl_span_end(box.y)
                   ? rank + 1
                   : rank_of_box(step, (SlBox){box.t, .z.start = other.z.start + 1});
    }
    return false;
}

bool sl_accumulator_overlaps(const SlAccumulator *accumulator, int step, SlSpan *slices)
{
    const Step *own = &accumulator->steps[step];
    bool has_results = sl_findings_has_results(own->sum), overlaps = false;
    SlBox all = own->parts.items[0].box;
    for (int64_t rank = 0; rank < own->order.count; rank++) {
        all = sl_box_union(all, part_by_rank(own, rank)->box);
        overlaps = overlaps || (has_results && overlaps_later_box(own, rank));
    }
    *slices = all.z;
    return overlaps;
}

SlFindings *sl_accumulator_sum(SlAccumulator *accumulator, int step, SlStepCost cost)
{
    if (!sl_accumulator_has(accumulator, step))
        return NULL;
    Step *own = &accumulator->steps[step];
    SlFindings *sum = sl_findings_new();
    if (own->fitted)
        sl_findings_share(sum, own->fitted);
    sl_findings_share(sum, own->sum);
    own->shares_table = true;
    sum->diagnostics.ms = cost.ms;
    sum->diagnostics.ran_on_cuda = own->sum->diagnostics.ran_on_cuda && !cost.ran_on_cpu;
    return sum;
}
