#include "core/ops/common/key-sort.h"

#include "kernels/runtime/cpu/sort.h"

#include <string.h>

void sl_sort_by_key(void *items, guint count, size_t item_size, SlSortKey key, const void *data)
{
    if (count < 2)
        return;
    g_autofree uint64_t *entries = g_new(uint64_t, 2 * (gsize)count);
    bool is_sorted = true;
    for (guint i = 0; i < count; i++) {
        entries[i] = (uint64_t)key((char *)items + i * item_size, data) << 32 | i;
        is_sorted &= i == 0 || entries[i - 1] < entries[i];
    }
    if (is_sorted)
        return;
    const uint64_t *sorted = sl_cpu_sort_entries(entries, entries + count, (int)count);
    g_autofree char *unsorted = g_memdup2(items, count * item_size);
    for (guint i = 0; i < count; i++)
        memcpy((char *)items + i * item_size, unsorted + (uint32_t)sorted[i] * item_size,
               item_size);
}
