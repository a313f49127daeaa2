/* Host memory that grows with the data. GLib's containers abort when memory runs out; these return
 * SL_OUT_OF_MEMORY and leave their content as it was. The compiler rejects an unchecked status. */
#pragma once

#include "core/data/base.h"
#include "kernels/runtime/status.h"

#define SL_MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* Points a `Type *` that is NULL at `count` items. Free it with g_free(). */
#define SL_ALLOCATE(pointer, count) sl_allocate(&(pointer), count, sizeof *(pointer), false)
#define SL_ALLOCATE_ZEROED(pointer, count) sl_allocate(&(pointer), count, sizeof *(pointer), true)

/* The same for a struct that ends in the flexible array `member`. */
#define SL_ALLOCATE_WITH_ARRAY(pointer, member, count)                                             \
    sl_allocate(&(pointer),                                                                        \
                (int64_t)(sizeof *(pointer) + (size_t)(count) * sizeof *(pointer)->member), 1,     \
                true)

/* A growing array, which starts as {0}. A local one is declared as `SL_LOCAL SL_LIST(int) list`. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SL_LIST(Type)                                                                              \
    struct {                                                                                       \
        Type *items;                                                                               \
        int64_t count, capacity;                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define SL_LOCAL __attribute__((cleanup(sl_list_free)))

/* Makes room, after which adding `more` items cannot fail. */
#define SL_LIST_RESERVE(list, more)                                                                \
    sl_list_make_room(&(list)->items, &(list)->capacity, (list)->count + (more),                   \
                      sizeof *(list)->items)

/* New items are not initialised. */
#define SL_LIST_RESIZE(list, length)                                                               \
    sl_checked(SL_LIST_RESERVE(list, (length) - (list)->count) == SL_OK                            \
                   ? ((list)->count = (length), SL_OK)                                             \
                   : SL_OUT_OF_MEMORY)

#define SL_LIST_ADD(list, ...)                                                                     \
    sl_checked(SL_LIST_RESERVE(list, 1) == SL_OK                                                   \
                   ? ((list)->items[(list)->count] = (__VA_ARGS__), (list)->count++, SL_OK)        \
                   : SL_OUT_OF_MEMORY)

#define SL_LIST_APPEND(list, source, length)                                                       \
    sl_checked(SL_LIST_RESERVE(list, length) == SL_OK                                              \
                   ? (sl_list_copy((list)->items, (list)->count, 1 ? (source) : (list)->items,     \
                                   length, sizeof *(list)->items),                                 \
                      (list)->count += (length), SL_OK)                                            \
                   : SL_OUT_OF_MEMORY)

/* Frees the items of any SL_LIST. */
void sl_list_free(void *list);

/* Fails when so little memory is left that GLib's own small allocations could abort. A loop that
 * keeps many small objects calls it now and then. */
SL_MUST_CHECK SlStatus sl_check_headroom(void);

/* For callers that report through a GError. Returns false. */
bool sl_fail_for_memory(GError **error);

/* Whether one of these functions has failed on this thread since the last call. */
bool sl_take_allocation_failure(void);

/* For the macros. `pointer` is the address of a pointer. */
SL_MUST_CHECK SlStatus sl_allocate(void *pointer, int64_t count, size_t item_size, bool is_zeroed);
SL_MUST_CHECK SlStatus sl_list_grow(void *pointer, int64_t *capacity, int64_t count,
                                    size_t item_size);
void sl_list_copy(void *items, int64_t first, const void *source, int64_t count, size_t item_size);

SL_MUST_CHECK static inline SlStatus sl_list_make_room(void *pointer, int64_t *capacity,
                                                       int64_t count, size_t item_size)
{
    return count <= *capacity ? SL_OK : sl_list_grow(pointer, capacity, count, item_size);
}

SL_MUST_CHECK static inline SlStatus sl_checked(SlStatus status)
{
    return status;
}
