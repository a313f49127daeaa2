/* For lists of detections, which may be too long to sort by comparison at display rate. */
#pragma once

#include "core/data/list.h"

typedef uint32_t (*SlSortKey)(const void *item, const void *data);

/* A stable sort in linear time, the smallest key first. */
SL_MUST_CHECK SlStatus sl_sort_by_key(void *items, int64_t count, size_t item_size, SlSortKey key,
                                      const void *data);
