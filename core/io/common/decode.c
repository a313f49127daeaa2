#include "core/io/common/decode.h"

#include "core/data/source.h"

#include <math.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

char sl_dtype_kind(SlDtype dtype)
{
    return sl_dtype_name(dtype)[0];
}

SlDtype sl_dtype_find(char kind, int64_t size)
{
    for (SlDtype dtype = SL_DTYPE_BOOL; dtype <= SL_DTYPE_FLOAT64; dtype++)
        if (sl_dtype_kind(dtype) == kind && (int64_t)sl_dtype_size(dtype) == size)
            return dtype;
    return SL_DTYPE_AUTO;
}

/* IEEE 754 binary16: a sign, 5 bits of exponent biased by 15, and 10 of fraction. */
static float half_to_float(uint16_t half)
{
    int exponent = (half >> 10) & 31;
    int fraction = half & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent < 31)
        magnitude = ldexpf((float)(exponent ? fraction + 1024 : fraction), MAX(exponent, 1) - 25);
    return half >> 15 ? -magnitude : magnitude;
}

#define SWAP_8(bits) (bits)
#define SWAP_16 GUINT16_SWAP_LE_BE
#define SWAP_32 GUINT32_SWAP_LE_BE
#define SWAP_64 GUINT64_SWAP_LE_BE

/* Defines a loop over samples of `width` bits, read as `Type` and converted by `convert`. */
#define DEFINE_DECODER(name, Type, width, convert)                                                 \
    static void name(const char *stored, bool swap, int64_t step, int64_t count, float *samples)   \
    {                                                                                              \
        for (int64_t i = 0; i < count; i++) {                                                      \
            union {                                                                                \
                uint##width##_t bits;                                                              \
                Type value;                                                                        \
            } sample;                                                                              \
            memcpy(&sample, stored + i * step * (int64_t)sizeof sample, sizeof sample);            \
            if (swap)                                                                              \
                sample.bits = SWAP_##width(sample.bits);                                           \
            samples[i] = convert(sample.value);                                                    \
        }                                                                                          \
    }

#define AS_FLOAT(value) ((float)(value))
#define AS_TRUTH(value) ((float)((value) != 0))

DEFINE_DECODER(decode_bool, uint8_t, 8, AS_TRUTH)
DEFINE_DECODER(decode_uint8, uint8_t, 8, AS_FLOAT)
DEFINE_DECODER(decode_int8, int8_t, 8, AS_FLOAT)
DEFINE_DECODER(decode_uint16, uint16_t, 16, AS_FLOAT)
DEFINE_DECODER(decode_int16, int16_t, 16, AS_FLOAT)
DEFINE_DECODER(decode_uint32, uint32_t, 32, AS_FLOAT)
DEFINE_DECODER(decode_int32, int32_t, 32, AS_FLOAT)
DEFINE_DECODER(decode_uint64, uint64_t, 64, AS_FLOAT)
DEFINE_DECODER(decode_int64, int64_t, 64, AS_FLOAT)
DEFINE_DECODER(decode_float16, uint16_t, 16, half_to_float)
DEFINE_DECODER(decode_float32, float, 32, AS_FLOAT)
DEFINE_DECODER(decode_float64, double, 64, AS_FLOAT)

#define AS_RESIDUAL(value) sl_residual((double)(value))

DEFINE_DECODER(residuals_of_uint32, uint32_t, 32, AS_RESIDUAL)
DEFINE_DECODER(residuals_of_int32, int32_t, 32, AS_RESIDUAL)
DEFINE_DECODER(residuals_of_uint64, uint64_t, 64, AS_RESIDUAL)
DEFINE_DECODER(residuals_of_int64, int64_t, 64, AS_RESIDUAL)
DEFINE_DECODER(residuals_of_float64, double, 64, AS_RESIDUAL)

typedef void (*Decoder)(const char *stored, bool swap, int64_t step, int64_t count, float *samples);

static void decode_residuals(SlStorage storage, const void *stored, int64_t step, int64_t count,
                             float *samples)
{
    static const Decoder decoders[] = {
        [SL_DTYPE_UINT32] = residuals_of_uint32,   [SL_DTYPE_INT32] = residuals_of_int32,
        [SL_DTYPE_UINT64] = residuals_of_uint64,   [SL_DTYPE_INT64] = residuals_of_int64,
        [SL_DTYPE_FLOAT64] = residuals_of_float64,
    };
    if (decoders[storage.dtype])
        decoders[storage.dtype](stored, storage.is_big_endian, step, count, samples);
    else
        memset(samples, 0, (size_t)count * sizeof *samples);
}

#ifdef __SSE2__
/* A long run of a detector's counts is part of a slab, which no cache holds. Stores that pass the
 * cache by spare the memory from being read first, and its bandwidth is what limits a volume. */
#define MIN_STREAMED_SAMPLES 8192

static void stream_uint16(const char *stored, int64_t count, float *samples)
{
    int64_t done = (int64_t)(-(uintptr_t)samples % sizeof(__m128) / sizeof *samples);
    decode_uint16(stored, false, 1, done, samples);
    for (; done + 8 <= count; done += 8) {
        __m128i eight = _mm_loadu_si128((const void *)(stored + 2 * done)),
                zero = _mm_setzero_si128();
        _mm_stream_ps(samples + done, _mm_cvtepi32_ps(_mm_unpacklo_epi16(eight, zero)));
        _mm_stream_ps(samples + done + 4, _mm_cvtepi32_ps(_mm_unpackhi_epi16(eight, zero)));
    }
    _mm_sfence();
    decode_uint16(stored + 2 * done, false, 1, count - done, samples + done);
}
#endif

void sl_decode(SlStorage storage, const void *stored, int64_t step, int64_t count, float *samples)
{
    static const Decoder decoders[] = {
        [SL_DTYPE_BOOL] = decode_bool,       [SL_DTYPE_UINT8] = decode_uint8,
        [SL_DTYPE_INT8] = decode_int8,       [SL_DTYPE_UINT16] = decode_uint16,
        [SL_DTYPE_INT16] = decode_int16,     [SL_DTYPE_UINT32] = decode_uint32,
        [SL_DTYPE_INT32] = decode_int32,     [SL_DTYPE_UINT64] = decode_uint64,
        [SL_DTYPE_INT64] = decode_int64,     [SL_DTYPE_FLOAT16] = decode_float16,
        [SL_DTYPE_FLOAT32] = decode_float32, [SL_DTYPE_FLOAT64] = decode_float64,
    };
    if (storage.gives_residuals) {
        decode_residuals(storage, stored, step, count, samples);
        return;
    }
#ifdef __SSE2__
    if (storage.dtype == SL_DTYPE_UINT16 && !storage.is_big_endian && step == 1 &&
        count >= MIN_STREAMED_SAMPLES) {
        stream_uint16(stored, count, samples);
        return;
    }
#endif
    decoders[storage.dtype](stored, storage.is_big_endian, step, count, samples);
}

uint32_t sl_decode_unsigned(const uint8_t *bytes, int size, bool is_big_endian)
{
    uint32_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[is_big_endian ? i : size - 1 - i];
    return value;
}
