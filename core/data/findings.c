#include "core/data/findings.h"

#include <math.h>

SlFindings *sl_findings_new(void)
{
    SlFindings *findings = g_atomic_rc_box_new0(SlFindings);
    findings->results.values = g_array_new(FALSE, FALSE, sizeof(SlNamedValue));
    findings->diagnostics.hints = g_array_new(FALSE, FALSE, sizeof(SlHint));
    findings->diagnostics.notes = g_ptr_array_new_with_free_func(g_free);
    return findings;
}

SlFindings *sl_findings_ref(SlFindings *findings)
{
    return g_atomic_rc_box_acquire(findings);
}

static void clear_findings(void *data)
{
    SlFindings *findings = data;
    g_clear_pointer(&findings->results.table, sl_table_unref);
    g_array_unref(findings->results.values);
    sl_list_free(&findings->results.overlays);
    g_array_unref(findings->diagnostics.hints);
    g_ptr_array_unref(findings->diagnostics.notes);
    g_free(findings->diagnostics.reading);
}

void sl_findings_unref(SlFindings *findings)
{
    g_atomic_rc_box_release_full(findings, clear_findings);
}

static SlNamedValue *find_value(const SlFindings *findings, const char *name)
{
    for (guint i = 0; i < findings->results.values->len; i++) {
        SlNamedValue *named = &g_array_index(findings->results.values, SlNamedValue, i);
        if (g_str_equal(named->name, name))
            return named;
    }
    return NULL;
}

void sl_findings_add_named(SlFindings *findings, SlNamedValue named)
{
    SlNamedValue *known = find_value(findings, named.name);
    if (!known)
        g_array_append_val(findings->results.values, named);
    else if (named.merge == SL_MERGE_SUM)
        known->value += named.value;
    else if (known->value != named.value)
        known->value = NAN;
}

void sl_findings_add_value(SlFindings *findings, const char *name, double value, SlMerge merge)
{
    sl_findings_add_named(findings, (SlNamedValue){name, value, merge, 0});
}

double sl_findings_value(const SlFindings *findings, const char *name)
{
    const SlNamedValue *named = find_value(findings, name);
    return named ? named->value : NAN;
}

const SlHint *sl_findings_hint(const SlFindings *findings, const char *key)
{
    for (guint i = 0; i < findings->diagnostics.hints->len; i++) {
        const SlHint *hint = &g_array_index(findings->diagnostics.hints, SlHint, i);
        if (g_str_equal(hint->key, key))
            return hint;
    }
    return NULL;
}

void sl_findings_add_hint(SlFindings *findings, SlHint hint)
{
    if (!sl_findings_hint(findings, hint.key))
        g_array_append_val(findings->diagnostics.hints, hint);
}

SlStatus sl_findings_add_overlay(SlFindings *findings, SlOverlay overlay)
{
    return SL_LIST_ADD(&findings->results.overlays, overlay);
}

void sl_findings_add_note(SlFindings *findings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(findings->diagnostics.notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(findings->diagnostics.notes, note);
}

bool sl_findings_has_results(const SlFindings *findings)
{
    const SlResults *results = &findings->results;
    return results->table || results->values->len > 0 || results->overlays.count > 0;
}

void sl_findings_merge_diagnostics(SlFindings *findings, const SlFindings *other)
{
    const SlDiagnostics *added = &other->diagnostics;
    for (guint i = 0; i < added->hints->len; i++)
        sl_findings_add_hint(findings, g_array_index(added->hints, SlHint, i));
    for (guint i = 0; i < added->notes->len; i++)
        sl_findings_add_note(findings, "%s", (const char *)added->notes->pdata[i]);
    if (!findings->diagnostics.reading)
        findings->diagnostics.reading = g_strdup(added->reading);
    if (findings->diagnostics.beam.source_axis_mm == 0)
        findings->diagnostics.beam = added->beam;
}

void sl_findings_share(SlFindings *findings, const SlFindings *other)
{
    const SlResults *added = &other->results;
    g_assert(!findings->results.table || !added->table);
    if (added->table)
        findings->results.table = sl_table_ref(added->table);
    for (guint i = 0; i < added->values->len; i++)
        sl_findings_add_named(findings, g_array_index(added->values, SlNamedValue, i));
    sl_findings_merge_diagnostics(findings, other);
}

static SlStatus include(SlFindings *findings, const SlFindings *other)
{
    const SlResults *added = &other->results;
    sl_findings_share(findings, other);
    return SL_LIST_APPEND(&findings->results.overlays, added->overlays.items,
                          added->overlays.count);
}

SlFindings *sl_findings_combine(const SlFindings *fitted, const SlFindings *found)
{
    g_autoptr(SlFindings) all = sl_findings_new();
    if ((fitted && include(all, fitted) != SL_OK) || include(all, found) != SL_OK)
        return NULL;
    return g_steal_pointer(&all);
}

SlFindings *sl_findings_snapshot(const SlFindings *fitted, const SlFindings *found)
{
    g_autoptr(SlFindings) all = sl_findings_combine(fitted, found);
    if (!all || !found->results.table)
        return g_steal_pointer(&all);
    g_autoptr(SlTable) growing = all->results.table;
    all->results.table = sl_table_copy(growing, 0, growing->rows);
    return all->results.table ? g_steal_pointer(&all) : NULL;
}
