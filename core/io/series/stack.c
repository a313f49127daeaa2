#include "core/io/series/stack.h"

#include "core/io/common/parallel.h"
#include "core/io/formats/formats.h"

/* What a stack takes from each file. */
typedef enum {
    PART_IMAGE,
    PART_INDICES,
    PART_VALID,
} Part;

typedef struct {
    SlSourceClass class;
    GPtrArray *paths;
    uint64_t *fingerprints;
    SlShape file_shape;
    Part part;
} Stack;

typedef struct {
    const Stack *stack;
    SlReadBox read;
    SlBox box;
    float *samples;
} Request;

/* A file may have no valid region, or one plane for all its slices. */
static bool read_valid(const SlSource *file, SlBox box, float *samples, GError **error)
{
    int64_t plane = box.y.count * file->info.shape.x;
    for (int64_t i = 0; !file->valid && i < box.z.count * plane; i++)
        samples[i] = 1;
    for (int64_t z = 0; file->valid && z < box.z.count; z++) {
        SlBox rows = {0, {(box.z.start + z) % file->valid->info.shape.z, 1}, box.y};
        if (!sl_source_read_values(file->valid, rows, samples + z * plane, error))
            return false;
    }
    return true;
}

static bool read_file(const Request *request, int64_t index, SlBox box, float *samples,
                      GError **error)
{
    const Stack *stack = request->stack;
    const char *path = stack->paths->pdata[index];
    if (!sl_path_check_unchanged(path, stack->fingerprints[index], error))
        return false;
    g_autoptr(SlSource) whole = sl_format_open(path, error);
    if (!whole)
        return false;
    SlSource *file = stack->part == PART_INDICES && whole->indices ? whole->indices : whole;
    if (sl_shape_equal(file->info.shape, stack->file_shape))
        return stack->part == PART_VALID ? read_valid(file, box, samples, error)
                                         : request->read(file, box, samples, error);
    g_autofree char *found = sl_shape_describe(file->info.shape);
    g_autofree char *expected = sl_shape_describe(stack->file_shape);
    return sl_fail(error, SL_ERROR_DATA, _("%s: is %s, but the folder's first image is %s"), path,
                   found, expected);
}

static bool read_slice(const void *data, int64_t index, GError **error)
{
    const Request *request = data;
    const Stack *stack = request->stack;
    SlBox rows = {0, {0, 1}, request->box.y};
    int64_t count =
        rows.y.count * stack->file_shape.x * (stack->part == PART_VALID ? 1 : stack->file_shape.c);
    return read_file(request, request->box.z.start + index, rows, request->samples + index * count,
                     error);
}

static bool read_with(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
{
    const Request request = {source->state, read, box, samples};
    if (request.stack->file_shape.z > 1)
        return read_file(&request, box.t, (SlBox){0, box.z, box.y}, samples, error);
    return sl_run_tasks(box.z.count, read_slice, &request, error);
}

static bool read_stack(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(sl_source_read_values, source, box, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(sl_source_read_residuals, source, box, samples, error);
}

static void free_stack(void *data)
{
    Stack *stack = data;
    g_ptr_array_unref(stack->paths);
    g_free(stack->fingerprints);
    g_free(stack);
}

/* Each frame in HDF5 may link to files of its own. */
static void note_files(const GPtrArray *paths, const SlSource *first)
{
    bool may_link = g_str_equal(first->class->format, "hdf5");
    for (guint i = 1; i < paths->len; i++) {
        sl_note_read(paths->pdata[i]);
        G_GNUC_UNUSED g_autoptr(SlSource) frame =
            may_link ? sl_format_open(paths->pdata[i], NULL) : NULL;
    }
}

static SlSource *stack_part(const char *format, const char *name, GPtrArray *paths,
                            const SlSource *first, Part part)
{
    SlShape shape = first->info.shape;
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){
        {format, read_stack, free_stack, first->class->read_residuals ? read_residuals : NULL},
        g_ptr_array_ref(paths),
        g_new(uint64_t, paths->len),
        shape,
        part};
    for (guint i = 0; i < paths->len; i++)
        stack->fingerprints[i] = sl_path_fingerprint(paths->pdata[i]);
    SlSource *source = sl_source_new(&stack->class, name, stack);
    *(shape.z > 1 ? &shape.t : &shape.z) = paths->len;
    source->info.shape = shape;
    if (part == PART_VALID) {
        source->info.shape.c = 1;
        source->dtype = SL_DTYPE_BOOL;
        return source;
    }
    sl_source_take_after(source, first);
    sl_source_copy_channels(source, first);
    source->alpha = first->alpha;
    return source;
}

/* The numbered slices of a scan that we wrote: each projection has its own angle. */
static void gather_scan(SlImageInfo *info, const SlImageInfo *first, const GPtrArray *paths)
{
    info->kind = first->kind;
    if (!first->angles)
        return;
    if (first->kind == SL_KIND_SINOGRAM || first->shape.z > 1) {
        int64_t count = first->kind == SL_KIND_SINOGRAM ? first->shape.y : first->shape.z;
        info->angles = g_memdup2(first->angles, count * sizeof(double));
        return;
    }
    g_autofree double *angles = g_new(double, paths->len);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(SlSource) file = sl_format_open(paths->pdata[i], NULL);
        if (!file || !file->info.angles)
            return;
        angles[i] = *file->info.angles;
    }
    info->angles = g_steal_pointer(&angles);
}

SlSource *sl_stack_open(const char *format, const char *name, GPtrArray *paths, GError **error)
{
    g_autoptr(SlSource) first = sl_format_open(paths->pdata[0], error);
    if (!first)
        return NULL;
    if (sl_tiff_spans_files(first))
        return g_steal_pointer(&first);
    if (first->info.shape.t > 1) {
        sl_fail(error, SL_ERROR_DATA, _("%s: has time points of its own; open it by itself"),
                first->name);
        return NULL;
    }

    g_autoptr(SlSource) source = stack_part(format, name, paths, first, PART_IMAGE);
    if (first->indices)
        source->indices = stack_part(format, name, paths, first->indices, PART_INDICES);
    if (first->valid || first->may_have_valid)
        source->valid = stack_part(format, name, paths, first, PART_VALID);
    if (first->states_meaning)
        gather_scan(&source->info, &first->info, paths);
    note_files(paths, first);
    return sl_shape_check(source->info.shape, name, error) ? g_steal_pointer(&source) : NULL;
}
