#include "core/engine/block.h"
#include "kernels/point/kernels.h"

void sl_block_release(SlBlock *block)
{
    g_clear_pointer(&block->entry, sl_entry_unref);
    block->data = NULL;
}

static SlStatus copy_box(SlBuffer *copy, const SlEntry *entry, SlShape shape, SlBox box,
                         SlDevice *device)
{
    SL_TRY(sl_buffer_allocate(copy, device, sl_box_samples(box, shape), sizeof(float)));
    size_t row = (size_t)shape.x * sizeof(float), plane = (size_t)entry->box.y.count * row;
    SlCopy rows = {
        .to = copy->data,
        .from = (const char *)entry->pixels.data +
                (size_t)((box.z.start - entry->box.z.start) * shape.c) * plane +
                (size_t)(box.y.start - entry->box.y.start) * row,
        .bytes = (size_t)box.y.count * row,
        .rows = (size_t)(box.z.count * shape.c),
        .to_stride = (size_t)box.y.count * row,
        .from_stride = plane,
    };
    SlDevice *copier = device->is_cuda ? device : entry->pixels.device;
    return copier->methods->copy(copier, &rows);
}

/* An entry outside the cache, for pixels that stand for those of `original`. */
static SlEntry *entry_like(const SlEntry *original, SlBox box)
{
    SlEntry *entry = sl_entry_new();
    entry->key = original->key;
    entry->box = box;
    sl_provenance_unref(entry->provenance);
    entry->provenance = sl_provenance_ref(original->provenance);
    return entry;
}

SlStatus sl_block_cut(SlBlock *block, SlEntry *entry, SlShape shape, SlBox box, SlDevice *device)
{
    if (entry->pixels.device == device && entry->box.y.count == box.y.count) {
        int64_t skipped = (box.z.start - entry->box.z.start) * shape.c * box.y.count * shape.x;
        *block = (SlBlock){(float *)entry->pixels.data + skipped, device, sl_entry_ref(entry)};
        return SL_OK;
    }
    g_autoptr(SlEntry) copy = entry_like(entry, box);
    SL_TRY(copy_box(&copy->pixels, entry, shape, box, device));
    *block = (SlBlock){copy->pixels.data, device, sl_entry_ref(copy)};
    return SL_OK;
}

SlStatus sl_block_convert_labels(SlBlock *block, int64_t count)
{
    SlDevice *device = block->device;
    g_autoptr(SlEntry) values = entry_like(block->entry, block->entry->box);
    SL_TRY(sl_buffer_allocate(&values->pixels, device, count, sizeof(float)));
    SL_TRY(sl_kernel_labels_to_float(device,
                                     &(SlLabelsToFloat){block->data, values->pixels.data, count}));
    sl_block_release(block);
    *block = (SlBlock){values->pixels.data, device, sl_entry_ref(values)};
    return SL_OK;
}

void sl_entry_share(SlEntry *entry, const SlBlock *block, SlShape shape)
{
    size_t bytes = (size_t)sl_box_samples(entry->box, shape) * sizeof(float);
    entry->pixels = (SlBuffer){block->device, (void *)block->data, bytes};
    entry->owner = sl_entry_ref(block->entry);
}

SlStatus sl_entry_crop(SlEntry *entry, SlShape shape, SlBox box)
{
    if (sl_box_equal(entry->box, box))
        return SL_OK;
    g_assert(!entry->owner);
    SL_SCRATCH cropped = {0};
    SL_TRY(copy_box(&cropped, entry, shape, box, entry->pixels.device));
    SlBuffer whole = entry->pixels;
    entry->pixels = cropped;
    entry->box = box;
    cropped = whole;
    return SL_OK;
}
