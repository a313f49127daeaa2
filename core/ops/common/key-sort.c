#include "core/ops/common/key-sort.h"

#include "kernels/runtime/cpu/sort.h"

#include <string.h>

SlStatus sl_sort_by_key(void *items, int64_t count, size_t item_size, SlSortKey key,
                        const void *data)
{
    if (count < 2)
        return SL_OK;
    if (count > INT32_MAX)
        return SL_OUT_OF_MEMORY;
    g_autofree uint64_t *entries = NULL;
    SL_TRY(SL_ALLOCATE(entries, 2 * count));
    bool is_sorted = true;
    for (int64_t i = 0; i < count; i++) {
        entries[i] = (uint64_t)key((char *)items + i * item_size, data) << 32 | (uint64_t)i;
        is_sorted &= i == 0 || entries[i - 1] < entries[i];
    }
    if (is_sorted)
        return SL_OK;
    const uint64_t *sorted = sl_cpu_sort_entries(entries, entries + count, (int)count);
    g_autofree char *unsorted = NULL;
    SL_TRY(SL_ALLOCATE(unsorted, count * (int64_t)item_size));
    memcpy(unsorted, items, count * item_size);
    for (int64_t i = 0; i < count; i++)
        memcpy((char *)items + i * item_size, unsorted + (uint32_t)sorted[i] * item_size,
               item_size);
    return SL_OK;
}
