#include "core/stream/accumulator.h"

#include "core/stream/json.h"

#define EVERY_STEP (-1)

struct SlTally {
    const SlPlan *plan;
    GPtrArray *trails; /* the records of each step */
    int open_step;
};

SlTally *sl_tally_new(const SlPlan *plan, int steps)
{
    SlTally *tally = g_new(SlTally, 1);
    *tally =
        (SlTally){plan, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref), EVERY_STEP};
    for (int step = 0; step < steps; step++)
        g_ptr_array_add(tally->trails, sl_trail_new());
    return tally;
}

void sl_tally_free(SlTally *tally)
{
    g_ptr_array_unref(tally->trails);
    g_free(tally);
}

static GArray *records_of(const SlTally *tally, int step)
{
    return tally->trails->pdata[step];
}

static const SlRecord *record_at(const GArray *records, guint index)
{
    return &g_array_index(records, SlRecord, index);
}

/* Only a picture draws overlays, and those of all slices would fill the memory. */
static void add_without_overlays(GArray *records, SlRecord record)
{
    g_autoptr(SlFindings) lean = sl_findings_new();
    g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(SlOverlay));
    SlFindings rest = *record.found;
    rest.overlays = none;
    sl_findings_merge(lean, &rest, false);
    lean->ran_on_cuda = record.all->ran_on_cuda;
    record.found = record.all = lean;
    sl_trail_add(records, &record);
}

void sl_tally_add(SlTally *tally, const GArray *trail)
{
    for (int step = 0; step < (int)tally->trails->len; step++) {
        const SlNode *node = sl_plan_node(tally->plan, step);
        if (!node || node->step != step ||
            (tally->open_step != EVERY_STEP && tally->open_step != step))
            continue;
        for (guint i = 0; i < trail->len; i++)
            if (sl_key_equal(record_at(trail, i)->key, node->key))
                add_without_overlays(records_of(tally, step), *record_at(trail, i));
    }
}

static int compare_boxes(const void *first, const void *second)
{
    SlBox a = ((const SlRecord *)first)->box, b = ((const SlRecord *)second)->box;
    int64_t lead = a.t != b.t               ? a.t - b.t
                   : a.z.start != b.z.start ? a.z.start - b.z.start
                                            : a.y.start - b.y.start;
    return (lead > 0) - (lead < 0);
}

void sl_tally_absorb(SlTally *tally, const SlTally *other)
{
    for (int step = 0; step < (int)tally->trails->len; step++) {
        if (tally->open_step != EVERY_STEP && tally->open_step != step)
            continue;
        for (guint i = 0; i < records_of(other, step)->len; i++) {
            SlRecord record = *record_at(records_of(other, step), i);
            record.key =
                sl_plan_node(tally->plan, step)->key; /* its own may differ by open files */
            sl_trail_add(records_of(tally, step), &record);
        }
        g_array_sort(records_of(tally, step), compare_boxes);
    }
}

void sl_tally_restart(SlTally *tally, int step)
{
    g_array_set_size(records_of(tally, step), 0);
    tally->open_step = step;
}

bool sl_tally_has(const SlTally *tally, int step)
{
    return records_of(tally, step)->len > 0;
}

bool sl_tally_has_slice_table(const SlTally *tally, int step)
{
    return sl_tally_has(tally, step) && record_at(records_of(tally, step), 0)->found->table;
}

bool sl_tally_overlaps(const SlTally *tally, int step, SlSpan *slices)
{
    const GArray *records = records_of(tally, step);
    bool overlaps = false;
    SlBox all = record_at(records, 0)->box;
    for (guint i = 1; i < records->len; i++) {
        const SlRecord *record = record_at(records, i);
        all = sl_box_union(all, record->box);
        for (guint j = 0; j < i && !overlaps && !sl_findings_is_empty(record->found); j++)
            overlaps = sl_box_overlaps(record->box, record_at(records, j)->box);
    }
    *slices = all.z;
    return overlaps;
}

static bool repeats_rows(const GArray *records, guint index)
{
    for (guint i = 0; i < index; i++)
        if (record_at(records, i)->box.y.start == record_at(records, index)->box.y.start)
            return true;
    return false;
}

SlFindings *sl_tally_sum(const SlTally *tally, int step, SlStepCost cost)
{
    const GArray *records = records_of(tally, step);
    if (records->len == 0)
        return NULL;
    SlFindings *sum = sl_findings_new();
    sum->ms = cost.ms;
    sum->ran_on_cuda = !cost.ran_on_cpu;
    if (record_at(records, 0)->fitted)
        sl_findings_merge(sum, record_at(records, 0)->fitted, false);
    for (guint i = 0; i < records->len; i++) {
        sl_findings_merge(sum, record_at(records, i)->found, repeats_rows(records, i));
        sum->ran_on_cuda &= record_at(records, i)->all->ran_on_cuda;
    }
    return sum;
}

static void add_step(JsonBuilder *json, const SlStep *step, const SlFindings *findings)
{
    json_builder_begin_object(json);
    json_builder_add_string_value(json_builder_set_member_name(json, "op"), step->op->id);
    json_builder_add_string_value(json_builder_set_member_name(json, "backend"),
                                  findings->ran_on_cuda ? "cuda" : "cpu");
    json_builder_add_double_value(json_builder_set_member_name(json, "ms"), findings->ms);
    json_builder_begin_object(json_builder_set_member_name(json, "values"));
    for (guint i = 0; i < findings->values->len; i++) {
        SlNamedValue named = g_array_index(findings->values, SlNamedValue, i);
        if (!isfinite(named.value))
            continue;
        json_builder_set_member_name(json, named.name);
        if (named.value == floor(named.value) && fabs(named.value) < 0x1p53)
            json_builder_add_int_value(json, (gint64)named.value);
        else
            json_builder_add_double_value(json, named.value);
    }
    json_builder_end_object(json);
    json_builder_end_object(json);
}

char *sl_report_format(const SlRecipe *recipe, const GPtrArray *findings)
{
    g_autoptr(JsonBuilder) json = json_builder_new();
    json_builder_begin_object(json);
    json_builder_begin_array(json_builder_set_member_name(json, "steps"));
    for (guint step = 0; step < findings->len; step++)
        if (findings->pdata[step])
            add_step(json, sl_recipe_step(recipe, (int)step), findings->pdata[step]);
    json_builder_end_array(json);
    json_builder_end_object(json);
    return sl_json_format(json);
}
