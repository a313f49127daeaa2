/* Host arrays travel in pieces through pinned memory, so that the host's copying overlaps the bus
 * and an upload does not wait for the kernels before it. */
#include "kernels/runtime/cuda/cuda.cuh"

#include <string.h>

namespace
{

/* One core copies more slowly than the bus. */
constexpr size_t BYTES_PER_THREAD = 256 << 10;

/* A copy cut into pieces that fit a slot: several rows, or part of one. */
struct Pieces {
    SlCopy whole;
    size_t rows_each, per_row;

    explicit Pieces(const SlCopy &copy)
        : whole(copy), rows_each(std::max<size_t>(SlStaging::SLOT_BYTES / copy.bytes, 1)),
          per_row(sl_divide_up(copy.bytes, SlStaging::SLOT_BYTES))
    {
    }

    size_t count() const
    {
        return sl_divide_up(whole.rows, rows_each) * per_row;
    }

    SlCopy operator[](size_t index) const
    {
        size_t row = index / per_row * rows_each, start = index % per_row * SlStaging::SLOT_BYTES;
        return {(char *)whole.to + row * whole.to_stride + start,
                (const char *)whole.from + row * whole.from_stride + start,
                std::min(whole.bytes - start, SlStaging::SLOT_BYTES),
                std::min(whole.rows - row, rows_each),
                whole.to_stride,
                whole.from_stride};
    }
};

SlCopy into_slot(const SlCopy &piece, char *slot)
{
    return {slot, piece.from, piece.bytes, piece.rows, piece.bytes, piece.from_stride};
}

SlCopy out_of_slot(const SlCopy &piece, const char *slot)
{
    return {piece.to, slot, piece.bytes, piece.rows, piece.to_stride, piece.bytes};
}

void copy_on_host(const SlDevice *device, const SlCopy &copy)
{
    size_t parts = sl_divide_up(copy.bytes, BYTES_PER_THREAD);
    [[maybe_unused]] bool is_long = copy.rows * copy.bytes >= 2 * BYTES_PER_THREAD;
#pragma omp parallel for num_threads(sl_copying_threads(device)) if (is_long)
    for (size_t part = 0; part < copy.rows * parts; part++) {
        size_t row = part / parts, start = part % parts * BYTES_PER_THREAD;
        memcpy((char *)copy.to + row * copy.to_stride + start,
               (const char *)copy.from + row * copy.from_stride + start,
               std::min(copy.bytes - start, BYTES_PER_THREAD));
    }
}

__global__ void copy_words(uint32_t *to, const uint32_t *from, int64_t count)
{
    sl_map(count, to, [&](int64_t i) { return from[i]; });
}

/* To or from a slot. A kernel moves a small piece sooner than the copy engines do, and does not
 * queue behind the slabs that they may be carrying. */
SlStatus copy_across_bus(SlCudaDevice *cuda, const SlCopy &copy)
{
    constexpr size_t MAX_KERNEL_BYTES = 128 << 10;
    if (copy.rows > 1 || copy.bytes > MAX_KERNEL_BYTES ||
        ((uintptr_t)copy.to | (uintptr_t)copy.from | copy.bytes) % sizeof(uint32_t) != 0)
        return sl_cuda_copy_on_stream(cuda, copy);
    auto count = (int64_t)(copy.bytes / sizeof(uint32_t));
    return sl_cuda_launch(cuda, copy_words, sl_grid_for_each(count), (uint32_t *)copy.to,
                          (const uint32_t *)copy.from, count);
}

char *slot_memory(const SlStaging &staging, size_t slot)
{
    return staging.memory + slot % SlStaging::SLOTS * SlStaging::SLOT_BYTES;
}

/* Small uploads share a slot. A slot is written again only once the GPU has read all of it. */
SlStatus reserve_staging(SlCudaDevice *cuda, size_t bytes, char **memory)
{
    constexpr size_t ALIGNMENT = 256;
    SlStaging &staging = cuda->staging;
    if (staging.used + bytes > SlStaging::SLOT_BYTES) {
        SL_TRY(sl_cuda_check(cuda, cudaEventRecord(staging.slot_done[staging.slot], cuda->stream)));
        staging.slot = (staging.slot + 1) % SlStaging::SLOTS;
        staging.used = 0;
        SL_TRY(sl_cuda_check(cuda, cudaEventSynchronize(staging.slot_done[staging.slot])));
    }
    *memory = slot_memory(staging, staging.slot) + staging.used;
    staging.used += sl_divide_up(bytes, ALIGNMENT) * ALIGNMENT;
    return SL_OK;
}

SlStatus upload(SlCudaDevice *cuda, const Pieces &pieces)
{
    for (size_t i = 0; i < pieces.count(); i++) {
        SlCopy piece = pieces[i];
        char *memory;
        SL_TRY(reserve_staging(cuda, piece.rows * piece.bytes, &memory));
        copy_on_host(cuda, into_slot(piece, memory));
        SL_TRY(copy_across_bus(cuda, out_of_slot(piece, memory)));
    }
    return SL_OK;
}

/* Takes all the slots: the stream's order protects the uploads that still wait in them. */
SlStatus download(SlCudaDevice *cuda, const Pieces &pieces)
{
    const SlStaging &staging = cuda->staging;
    for (size_t done = 0, asked = 0; done < pieces.count(); done++) {
        for (; asked < std::min(pieces.count(), done + SlStaging::SLOTS); asked++) {
            SL_TRY(copy_across_bus(cuda, into_slot(pieces[asked], slot_memory(staging, asked))));
            SL_TRY(sl_cuda_check(
                cuda, cudaEventRecord(staging.slot_done[asked % SlStaging::SLOTS], cuda->stream)));
        }
        SL_TRY(
            sl_cuda_check(cuda, cudaEventSynchronize(staging.slot_done[done % SlStaging::SLOTS])));
        copy_on_host(cuda, out_of_slot(pieces[done], slot_memory(staging, done)));
    }
    return SL_OK;
}

SlStatus find_on_device(SlDevice *device, const void *pointer, bool *is_on_device)
{
    cudaPointerAttributes attributes;
    SL_TRY(sl_cuda_check(device, cudaPointerGetAttributes(&attributes, pointer)));
    *is_on_device = attributes.type == cudaMemoryTypeDevice;
    return SL_OK;
}

} // namespace

SlStatus sl_cuda_copy_on_stream(SlCudaDevice *cuda, const SlCopy &copy)
{
    if (copy.rows > 1 && std::min(copy.to_stride, copy.from_stride) >= copy.bytes &&
        std::max(copy.to_stride, copy.from_stride) <= INT32_MAX)
        return sl_cuda_check(cuda, cudaMemcpy2DAsync(copy.to, copy.to_stride, copy.from,
                                                     copy.from_stride, copy.bytes, copy.rows,
                                                     cudaMemcpyDefault, cuda->stream));
    for (size_t row = 0; row < copy.rows; row++)
        SL_TRY(sl_cuda_check(cuda, cudaMemcpyAsync((char *)copy.to + row * copy.to_stride,
                                                   (const char *)copy.from + row * copy.from_stride,
                                                   copy.bytes, cudaMemcpyDefault, cuda->stream)));
    return SL_OK;
}

SlStatus sl_cuda_copy(SlDevice *device, const SlCopy *request)
{
    SlCudaDevice *cuda = sl_cuda(device);
    SlCopy copy = *request;
    if (copy.bytes == 0 || copy.rows == 0)
        return SL_OK;
    if (copy.to_stride == copy.bytes && copy.from_stride == copy.bytes) {
        copy.bytes *= copy.rows;
        copy.rows = 1;
    }
    bool to_device, from_device;
    SL_TRY(find_on_device(device, copy.to, &to_device));
    SL_TRY(find_on_device(device, copy.from, &from_device));
    if (to_device)
        return from_device ? sl_cuda_copy_on_stream(cuda, copy) : upload(cuda, Pieces(copy));
    if (from_device)
        return download(cuda, Pieces(copy));
    for (size_t i = 0; i < Pieces(copy).count(); i++)
        copy_on_host(device, Pieces(copy)[i]);
    return SL_OK;
}
