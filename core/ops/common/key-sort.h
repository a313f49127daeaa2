/* For lists of detections, which may be too long to sort by comparison at display rate. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef uint32_t (*SlSortKey)(const void *item, const void *data);

/* A stable sort in linear time, the least key first. */
void sl_sort_by_key(void *items, guint count, size_t item_size, SlSortKey key, const void *data);
