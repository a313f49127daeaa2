#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#include <dlfcn.h>
#include <pthread.h>

#define LANES 8
/* Sums that are kept in registers, and vectors that are kept in the cache. */
#define ROWS 4
#define COLUMNS 3
#define TILE 192

typedef float Lanes __attribute__((vector_size(LANES * sizeof(float))));

typedef struct {
    const SlCompareVectors *job;
    float *vectors, *sizes;
    int64_t pitch;
} Prepared;

enum {
    CBLAS_ROW_MAJOR = 101,
    CBLAS_AS_IS = 111,
    CBLAS_TRANSPOSED = 112
};

/* OpenBLAS's cblas_sgemm is faster than the loops here. They serve where it is not installed. */
static void (*multiply_matrices)(int order, int a_form, int b_form, int rows, int columns,
                                 int depth, float gain, const float *a, int a_pitch, const float *b,
                                 int b_pitch, float kept, float *result, int result_pitch);

/* Each of our threads makes its own calls, so that the thread count changes no result. */
static void load_blas(void)
{
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
    void (*set_threads)(int) = library ? dlsym(library, "openblas_set_num_threads") : NULL;
    if (!set_threads)
        return;
    set_threads(1);
    multiply_matrices = dlsym(library, "cblas_sgemm");
}

static void prepare_vector(const Prepared *prepared, int64_t index)
{
    const SlCompareVectors *job = prepared->job;
    const float *source = job->source + index * job->length;
    double size = 0;
    for (int64_t i = 0; i < job->length; i++)
        size += sl_vector_square(job, source[i]);
    prepared->sizes[index] = (float)size;
    double inverse = size > 0 ? 1 / sqrt(size) : 0;
    for (int64_t i = 0; i < prepared->pitch; i++)
        prepared->vectors[index * prepared->pitch + i] =
            i < job->length ? sl_vector_component(job, source[i], inverse) : 0;
}

SL_INLINE const Lanes *lanes_of(const Prepared *prepared, int index, int64_t start)
{
    int64_t row = sl_min(index, prepared->job->count - 1);
    return (const Lanes *)(const void *)(prepared->vectors + row * prepared->pitch + start);
}

SL_VECTORIZED static void add_products(const Prepared *prepared, int top, int left, int64_t start,
                                       double *products)
{
    const Lanes *rows[ROWS], *columns[COLUMNS];
    for (int i = 0; i < ROWS; i++)
        rows[i] = lanes_of(prepared, top + i, start);
    for (int j = 0; j < COLUMNS; j++)
        columns[j] = lanes_of(prepared, left + j, start);
    Lanes sums[ROWS * COLUMNS] = {0};
    int64_t rest = prepared->pitch - start;
    for (int64_t k = 0; k < (rest < SL_VECTOR_STRETCH ? rest : SL_VECTOR_STRETCH) / LANES; k++) {
#pragma GCC unroll 12
        for (int i = 0; i < ROWS * COLUMNS; i++)
            sums[i] += rows[i / COLUMNS][k] * columns[i % COLUMNS][k];
    }
#pragma GCC unroll 12
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        Lanes sum = sums[i];
        products[i / COLUMNS * TILE + i % COLUMNS] +=
            ((sum[0] + sum[4]) + (sum[1] + sum[5])) + ((sum[2] + sum[6]) + (sum[3] + sum[7]));
    }
}

typedef struct {
    double products[TILE][TILE];
    float stretch[TILE][TILE];
} Tile;

static void add_stretch(const Prepared *prepared, int top, int left, int64_t start, Tile *tile)
{
    int height = sl_min(TILE, prepared->job->count - top),
        width = sl_min(TILE, prepared->job->count - left);
    int64_t pitch = prepared->pitch;
    if (!multiply_matrices || pitch > INT32_MAX) {
        for (int i = 0; i < height; i += ROWS)
            for (int j = 0; j < width; j += COLUMNS)
                add_products(prepared, top + i, left + j, start,
                             &tile->products[0][0] + (i * TILE + j));
        return;
    }
    const float *vectors = prepared->vectors + start;
    multiply_matrices(CBLAS_ROW_MAJOR, CBLAS_AS_IS, CBLAS_TRANSPOSED, height, width,
                      sl_min((int)(pitch - start), SL_VECTOR_STRETCH), 1, vectors + top * pitch,
                      (int)pitch, vectors + left * pitch, (int)pitch, 0, &tile->stretch[0][0],
                      TILE);
    for (int i = 0; i < height; i++)
        for (int j = 0; j < width; j++)
            tile->products[i][j] += tile->stretch[i][j];
}

static void compare_tile(const Prepared *prepared, int top, int left, Tile *tile,
                         uint64_t *histograms)
{
    const SlCompareVectors *job = prepared->job;
    int height = sl_min(TILE, job->count - top), width = sl_min(TILE, job->count - left);
    memset(tile->products, 0, sizeof tile->products);
    for (int64_t start = 0; start < prepared->pitch; start += SL_VECTOR_STRETCH)
        add_stretch(prepared, top, left, start, tile);
    for (int row = top; row < top + height; row++) {
        for (int column = sl_max(left, row); column < left + width; column++) {
            float similarity = sl_pair_similarity(
                job, (float)tile->products[row - top][column - left], prepared->sizes, row, column);
            if (job->matrix)
                job->matrix[row * job->count + column] = job->matrix[column * job->count + row] =
                    similarity;
            if (job->labels && column > row)
                histograms[sl_pair_bin(similarity, job->labels[row] == job->labels[column])]++;
        }
    }
}

SlStatus sl_cpu_compare_vectors(SlDevice *device, const SlCompareVectors *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_blas);
    SL_SCRATCH vectors = {0};
    SL_SCRATCH sizes = {0};
    SL_SCRATCH tiles = {0};
    SL_TRY(sl_cpu_allocate_per_thread(&tiles, device, 1, sizeof(Tile)));
    SL_TRY(sl_buffer_allocate(&vectors, device, job->count * sl_vector_pitch(job), sizeof(float)));
    SL_TRY(sl_buffer_allocate(&sizes, device, job->count, sizeof(float)));
    Prepared prepared = {job, vectors.data, sizes.data, sl_vector_pitch(job)};
    SL_PARALLEL_FOR(device, 4)
    for (int i = 0; i < job->count; i++)
        prepare_vector(&prepared, i);
    if (job->labels)
        memset(job->histograms, 0, sizeof(uint64_t[2 * SL_PAIR_BINS]));
    SL_PARALLEL_FOR(device, 1)
    for (int top = 0; top < job->count; top += TILE) {
        if (!sl_takes_tile_row(job, top / TILE))
            continue;
        uint64_t histograms[2 * SL_PAIR_BINS] = {0};
        for (int left = top; left < job->count && !sl_device_is_cancelled(device); left += TILE)
            compare_tile(&prepared, top, left, sl_cpu_own_part(&tiles), histograms);
        for (int i = 0; job->labels && i < 2 * SL_PAIR_BINS; i++)
            sl_atomic_add(&job->histograms[i], histograms[i]);
    }
    return sl_cpu_outcome(device);
}
