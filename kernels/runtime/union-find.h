/* Disjoint sets that many threads may join at once. Links point to lower indices, so a set's root
 * is its first member, in whatever order the joins came. */
#pragma once

#include "kernels/runtime/atomics.h"

/* NOLINTBEGIN(readability-non-const-parameter): the atomic stores do write */
/* Shortens the path on its way. Threads may race, but each only ever stores an ancestor. */
SL_INLINE uint32_t sl_union_find_root(uint32_t *parents, uint32_t node)
{
    uint32_t parent = SL_ATOMIC_LOAD(&parents[node]);
    while (parent != node) {
        uint32_t above = SL_ATOMIC_LOAD(&parents[parent]);
        if (above == parent)
            break;
        SL_ATOMIC_STORE(&parents[node], above);
        node = parent;
        parent = above;
    }
    return parent;
}

SL_INLINE void sl_union_find_join(uint32_t *parents, uint32_t a, uint32_t b)
{
    for (;;) {
        a = sl_union_find_root(parents, a);
        b = sl_union_find_root(parents, b);
        uint32_t first = a < b ? a : b, last = a < b ? b : a;
        if (a == b || sl_atomic_replace(&parents[last], last, first))
            return;
    }
}

/* Once all joins are done: links a node straight to its root, and returns that. Only the node's own
 * link is written, at every step, so that threads further down the path skip ahead too. */
SL_INLINE uint32_t sl_union_find_flatten(uint32_t *parents, uint32_t node)
{
    uint32_t parent = SL_ATOMIC_LOAD(&parents[node]);
    for (;;) {
        uint32_t above = SL_ATOMIC_LOAD(&parents[parent]);
        if (above == parent)
            return parent;
        SL_ATOMIC_STORE(&parents[node], above);
        parent = above;
    }
}
/* NOLINTEND(readability-non-const-parameter) */
