#include "core/engine/provenance.h"

#include <stdatomic.h>

/* Each input keeps a few small objects of each step alive. */
#define INPUTS_PER_HEADROOM_CHECK 64

struct SlProvenance {
    int references;
    SL_LIST(SlProvenance *) inputs;
    SlRecord record; /* `all` is NULL if there is none */
    bool has_box_results;
    uint64_t last_pass;
};

SlProvenance *sl_provenance_new(void)
{
    SlProvenance *provenance = g_new0(SlProvenance, 1);
    provenance->references = 1;
    return provenance;
}

SlProvenance *sl_provenance_ref(SlProvenance *provenance)
{
    provenance->references++;
    return provenance;
}

void sl_provenance_unref(SlProvenance *provenance)
{
    if (--provenance->references > 0)
        return;
    for (int64_t i = 0; i < provenance->inputs.count; i++)
        sl_provenance_unref(provenance->inputs.items[i]);
    sl_list_free(&provenance->inputs);
    g_clear_pointer(&provenance->record.fitted, sl_findings_unref);
    g_clear_pointer(&provenance->record.found, sl_findings_unref);
    g_clear_pointer(&provenance->record.all, sl_findings_unref);
    g_free(provenance);
}

SlStatus sl_provenance_add_input(SlProvenance *provenance, SlProvenance *input)
{
    int64_t count = provenance->inputs.count;
    if (!sl_provenance_last(input) || (count > 0 && provenance->inputs.items[count - 1] == input))
        return SL_OK;
    if ((count + 1) % INPUTS_PER_HEADROOM_CHECK == 0)
        SL_TRY(sl_check_headroom());
    SL_TRY(SL_LIST_ADD(&provenance->inputs, sl_provenance_ref(input)));
    provenance->has_box_results |= input->has_box_results;
    return SL_OK;
}

void sl_provenance_set_record(SlProvenance *provenance, SlRecord record)
{
    if (record.fitted)
        sl_findings_ref(record.fitted);
    sl_findings_ref(record.found);
    sl_findings_ref(record.all);
    provenance->record = record;
    provenance->has_box_results |= sl_findings_has_results(record.found);
}

const SlRecord *sl_provenance_last(const SlProvenance *provenance)
{
    while (!provenance->record.all && provenance->inputs.count > 0)
        provenance = provenance->inputs.items[provenance->inputs.count - 1];
    return provenance->record.all ? &provenance->record : NULL;
}

bool sl_provenance_has_box_results(const SlProvenance *provenance)
{
    return provenance->has_box_results;
}

uint64_t sl_provenance_begin_pass(void)
{
    static atomic_uint_fast64_t passes;
    return ++passes;
}

SlStatus sl_provenance_visit(SlProvenance *provenance, uint64_t pass, SlRecordVisitor visit,
                             void *data)
{
    if (provenance->last_pass == pass)
        return SL_OK;
    for (int64_t i = 0; i < provenance->inputs.count; i++)
        SL_TRY(sl_provenance_visit(provenance->inputs.items[i], pass, visit, data));
    if (provenance->record.all)
        SL_TRY(visit(&provenance->record, data));
    provenance->last_pass = pass;
    return SL_OK;
}

typedef struct {
    SlKey key;
    const SlRecord *found;
} Search;

static SlStatus stop_at_key(const SlRecord *record, void *data)
{
    Search *search = data;
    search->found = sl_key_equal(record->key, search->key) ? record : NULL;
    return search->found ? SL_CANCELLED : SL_OK;
}

const SlRecord *sl_provenance_find(SlProvenance *provenance, SlKey key)
{
    Search search = {key, NULL};
    sl_provenance_visit(provenance, sl_provenance_begin_pass(), stop_at_key, &search);
    return search.found;
}
