#include "kernels/measure/kernels.h"
#include "kernels/runtime/cpu/cpu.h"

#include <dlfcn.h>
#include <pthread.h>

/* Vectors that are kept in the cache. */
#define TILE 192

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

/* cblas_sgemm. OpenBLAS is loaded on first use, since loading starts a thread for each core and
 * reserves memory for them all. */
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

bool sl_cpu_has_blas(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_blas);
    return multiply_matrices != NULL;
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

typedef struct {
    double products[TILE][TILE];
    float stretch[TILE][TILE];
} Tile;

static void add_stretch(const Prepared *prepared, int top, int left, int64_t start, Tile *tile)
{
    int height = sl_min(TILE, prepared->job->count - top),
        width = sl_min(TILE, prepared->job->count - left);
    int64_t pitch = prepared->pitch;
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
    if (!sl_cpu_has_blas())
        return SL_FAILED;
    if (sl_vector_pitch(job) > INT32_MAX) /* BLAS counts in 32 bits */
        return SL_OUT_OF_MEMORY;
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
