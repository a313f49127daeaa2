#include "core/io/series/stack.h"

#include "core/io/common/parallel.h"
#include "core/io/formats/formats.h"

typedef struct {
    SlSourceClass class;
    GPtrArray *paths;
    uint64_t *fingerprints;
    SlShape file_shape;
} Stack;

static bool read_file(const Stack *stack, int64_t index, SlBox box, float *samples, GError **error)
{
    const char *path = stack->paths->pdata[index];
    if (!sl_path_check_unchanged(path, stack->fingerprints[index], error))
        return false;
    g_autoptr(SlSource) file = sl_format_open(path, error);
    if (!file)
        return false;
    if (sl_shape_equal(file->info.shape, stack->file_shape))
        return sl_source_read(file, box, samples, error);
    g_autofree char *found = sl_shape_describe(file->info.shape);
    g_autofree char *expected = sl_shape_describe(stack->file_shape);
    return sl_fail(error, SL_ERROR_DATA, _("%s: is %s, but the folder's first image is %s"), path,
                   found, expected);
}

typedef struct {
    const Stack *stack;
    SlBox box;
    float *samples;
} Request;

static bool read_slice(const void *data, int64_t index, GError **error)
{
    const Request *request = data;
    SlBox rows = {0, {0, 1}, request->box.y};
    int64_t count = sl_box_samples(rows, request->stack->file_shape);
    return read_file(request->stack, request->box.z.start + index, rows,
                     request->samples + index * count, error);
}

static bool read_stack(SlSource *source, SlBox box, float *samples, GError **error)
{
    const Stack *stack = source->state;
    if (stack->file_shape.z > 1)
        return read_file(stack, box.t, (SlBox){0, box.z, box.y}, samples, error);
    return sl_run_tasks(box.z.count, read_slice, &(Request){stack, box, samples}, error);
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

SlSource *sl_stack_open(const char *format, const char *name, GPtrArray *paths, GError **error)
{
    g_autoptr(SlSource) first = sl_format_open(paths->pdata[0], error);
    if (!first)
        return NULL;
    if (sl_tiff_spans_files(first))
        return g_steal_pointer(&first);
    SlShape shape = first->info.shape;
    if (shape.t > 1) {
        sl_fail(error, SL_ERROR_DATA, _("%s: has time points of its own; open it by itself"),
                first->name);
        return NULL;
    }

    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){{format, read_stack, free_stack},
                     g_ptr_array_ref(paths),
                     g_new(uint64_t, paths->len),
                     shape};
    for (guint i = 0; i < paths->len; i++)
        stack->fingerprints[i] = sl_path_fingerprint(paths->pdata[i]);
    g_autoptr(SlSource) source = sl_source_new(&stack->class, name, stack);
    sl_source_take_after(source, first);
    note_files(paths, first);
    *(shape.z > 1 ? &shape.t : &shape.z) = paths->len;
    source->info.shape = shape;
    return sl_shape_check(shape, name, error) ? g_steal_pointer(&source) : NULL;
}
