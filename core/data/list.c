#include "core/data/list.h"

#include "kernels/runtime/cpu/memory.h"

#include <string.h>
#include <sys/mman.h>

#define MIN_CAPACITY 8
/* Stays free for messages, thread stacks and the like. */
#define HEADROOM ((size_t)16 << 20)
/* Smaller requests are not worth a system call, or reading /proc. */
#define MIN_PROBED_BYTES ((size_t)1 << 20)
#define MIN_MEASURED_BYTES ((size_t)64 << 20)

static _Thread_local bool has_failed;

static SlStatus fail(void)
{
    has_failed = true;
    return SL_OUT_OF_MEMORY;
}

bool sl_take_allocation_failure(void)
{
    bool had_failed = has_failed;
    has_failed = false;
    return had_failed;
}

bool sl_fail_for_memory(GError **error)
{
    has_failed = false;
    return sl_fail(error, SL_ERROR_MEMORY, _("not enough memory"));
}

static bool has_address_space(size_t bytes)
{
    void *probe = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

SlStatus sl_check_headroom(void)
{
    return has_address_space(HEADROOM) ? SL_OK : fail();
}

/* Under a control group's limit malloc() succeeds, and the process is killed when it writes. */
static bool has_room(int64_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > SIZE_MAX - HEADROOM)
        return false;
    if (bytes >= MIN_MEASURED_BYTES)
        return bytes + HEADROOM <= sl_cpu_free_memory(SIZE_MAX);
    return bytes < MIN_PROBED_BYTES || has_address_space(bytes + HEADROOM);
}

SlStatus sl_allocate(void *pointer, int64_t count, size_t item_size, bool is_zeroed)
{
    count = MAX(count, 1);
    if (!has_room(count, item_size))
        return fail();
    void *items = is_zeroed ? g_try_malloc0_n((size_t)count, item_size)
                            : g_try_malloc_n((size_t)count, item_size);
    memcpy(pointer, &items, sizeof items);
    return items ? SL_OK : fail();
}

SlStatus sl_list_grow(void *pointer, int64_t *capacity, int64_t count, size_t item_size)
{
    count = MAX(MAX(count, MIN_CAPACITY), *capacity + *capacity / 2);
    void *items;
    memcpy(&items, pointer, sizeof items);
    items = has_room(count - *capacity, item_size)
                ? g_try_realloc_n(items, (size_t)count, item_size)
                : NULL;
    if (!items)
        return fail();
    memcpy(pointer, &items, sizeof items);
    *capacity = count;
    return SL_OK;
}

void sl_list_copy(void *items, int64_t first, const void *source, int64_t count, size_t item_size)
{
    if (count > 0)
        memcpy((char *)items + (size_t)first * item_size, source, (size_t)count * item_size);
}

void sl_list_free(void *list)
{
    SL_LIST(void) any;
    memcpy(&any, list, sizeof any);
    g_free(any.items);
    memset(list, 0, sizeof any);
}
