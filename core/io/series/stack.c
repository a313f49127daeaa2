#include "core/io/series/stack.h"

#include "core/data/number.h"
#include "core/io/common/parallel.h"
#include "core/io/formats/formats.h"

/* Files of one series may differ in the last digits of their pixel size. */
#define SAME_LENGTH 1e-3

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
    SlStackRules rules;
    SlDtype dtype;
    SlPixelSize pixel_size;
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
        SlBox rows = {box.t % file->valid->info.shape.t,
                      {(box.z.start + z) % file->valid->info.shape.z, 1},
                      box.y};
        if (!sl_source_read_values(file->valid, rows, samples + z * plane, error))
            return false;
    }
    return true;
}

static bool differ(double first, double second)
{
    return first > 0 && second > 0 && fabs(first - second) > SAME_LENGTH * first;
}

/* The same number means another thing in another integer type, but not in another float. */
static bool check_like_first(const Stack *stack, const SlSource *file, GError **error)
{
    SlPixelSize own = file->info.pixel_size, first = stack->pixel_size;
    if (!sl_shape_equal(file->info.shape, stack->file_shape)) {
        g_autofree char *found = sl_shape_describe(file->info.shape);
        g_autofree char *expected = sl_shape_describe(stack->file_shape);
        return sl_fail(error, SL_ERROR_DATA, _("%s: is %s, but the folder's first image is %s"),
                       file->name, found, expected);
    }
    if (stack->rules.needs_one_type && file->dtype != stack->dtype &&
        MIN(file->dtype, stack->dtype) < SL_DTYPE_FLOAT16)
        return sl_fail(
            error, SL_ERROR_DATA,
            _("%s: has the type %s, but the folder's first image %s; save them in one type"),
            file->name, sl_dtype_name(file->dtype), sl_dtype_name(stack->dtype));
    bool is_wider = differ(first.x, own.x);
    return !stack->rules.needs_one_scale || !(is_wider || differ(first.y, own.y)) ||
           sl_fail(error, SL_ERROR_DATA,
                   _("%s: has a pixel size of %s um, but the folder's first image %s um; run them "
                     "as a batch, or give --pixel-size"),
                   file->name, sl_number_format_digits(is_wider ? own.x : own.y, 6).text,
                   sl_number_format_digits(is_wider ? first.x : first.y, 6).text);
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
    return check_like_first(stack, file, error) &&
           (stack->part == PART_VALID ? read_valid(file, box, samples, error)
                                      : request->read(file, box, samples, error));
}

/* The valid region is that of the first channel's file. */
static int64_t count_channel_files(const Stack *stack)
{
    return stack->part == PART_VALID ? 1 : stack->rules.grid.c;
}

/* One file's part of a slice, or of all the box's slices if it has them all. */
static bool read_part(const void *data, int64_t index, GError **error)
{
    const Request *request = data;
    const Stack *stack = request->stack;
    SlStackGrid grid = stack->rules.grid;
    SlBox box = request->box;
    int64_t c = index % count_channel_files(stack),
            z = box.z.start + index / count_channel_files(stack);
    SlBox own = {box.t / grid.t, {z / grid.z, grid.z * grid.c == 1 ? box.z.count : 1}, box.y};
    int64_t count =
        box.y.count * stack->file_shape.x * (stack->part == PART_VALID ? 1 : stack->file_shape.c);
    return read_file(request, (box.t % grid.t * grid.z + z % grid.z) * grid.c + c, own,
                     request->samples + index * count, error);
}

static bool read_with(SlReadBox read, SlSource *source, SlBox box, float *samples, GError **error)
{
    const Stack *stack = source->state;
    Request request = {stack, read, box, NULL};
    request.samples = samples;
    SlStackGrid grid = stack->rules.grid;
    return sl_run_tasks(grid.z * grid.c == 1 ? 1 : box.z.count * count_channel_files(stack),
                        read_part, &request, error);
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

/* Each frame may have further files. A TIFF that has some is no frame of a stack. */
static void note_files(const GPtrArray *paths, const SlSource *first)
{
    const SlFormat *format = sl_format_find(paths->pdata[0]);
    bool may_link =
        format && !format->is_self_contained && !g_str_equal(first->class->format, "tiff");
    for (guint i = 1; i < paths->len; i++) {
        sl_note_read(paths->pdata[i]);
        G_GNUC_UNUSED g_autoptr(SlSource) frame =
            may_link ? sl_format_open(paths->pdata[i], NULL) : NULL;
    }
}

static SlSource *stack_part(const char *format, const char *name, GPtrArray *paths,
                            const SlSource *first, Part part, SlStackRules rules)
{
    SlShape shape = first->info.shape;
    Stack *stack = g_new(Stack, 1);
    *stack = (Stack){
        {format, read_stack, free_stack, first->class->read_residuals ? read_residuals : NULL},
        g_ptr_array_ref(paths),
        g_new(uint64_t, paths->len),
        shape,
        part,
        rules,
        first->dtype,
        first->info.pixel_size};
    for (guint i = 0; i < paths->len; i++)
        stack->fingerprints[i] = sl_path_fingerprint(paths->pdata[i]);
    SlSource *source = sl_source_new(&stack->class, name, stack);
    shape.t *= rules.grid.t;
    shape.z *= rules.grid.z;
    shape.c *= rules.grid.c;
    source->info.shape = shape;
    if (part == PART_VALID) {
        source->info.shape.c = 1;
        source->dtype = SL_DTYPE_BOOL;
        return source;
    }
    sl_source_take_after(source, first);
    if (rules.grid.c == 1)
        sl_source_copy_channels(source, first);
    source->alpha = first->alpha;
    return source;
}

/* The numbered slices of a scan that we wrote: each projection has its own angle. */
static void gather_scan(SlImageInfo *info, const SlImageInfo *first, const GPtrArray *paths)
{
    info->kind = first->kind;
    info->beam = first->beam;
    info->beam.shifts = first->shape.z == info->shape.z
                            ? g_memdup2(first->beam.shifts, info->shape.z * sizeof(SlShift))
                            : NULL;
    if (!first->angles)
        return;
    if (first->kind == SL_KIND_SINOGRAM || first->shape.z == info->shape.z) {
        int64_t count = first->kind == SL_KIND_SINOGRAM ? first->shape.y : first->shape.z;
        info->angles = g_memdup2(first->angles, count * sizeof(double));
        return;
    }
    if (info->shape.z != paths->len)
        return;
    g_autofree double *angles = g_new(double, paths->len);
    g_autofree SlShift *shifts = first->beam.shifts ? g_new0(SlShift, paths->len) : NULL;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(SlSource) file = sl_format_open(paths->pdata[i], NULL);
        if (!file || !file->info.angles)
            return;
        angles[i] = *file->info.angles;
        if (shifts && file->info.beam.shifts)
            shifts[i] = *file->info.beam.shifts;
    }
    info->beam.shifts = g_steal_pointer(&shifts);
    info->angles = g_steal_pointer(&angles);
}

/* Names that give an axis which the files have themselves are taken for a plain count. */
static bool arrange(SlStackGrid *grid, const SlSource *first, int64_t files, GError **error)
{
    SlShape own = first->info.shape;
    bool clashes =
        (grid->t > 1 && own.t > 1) || (grid->z > 1 && own.z > 1) || (grid->c > 1 && own.c > 1);
    if (clashes && MAX(grid->t, MAX(grid->z, grid->c)) < files)
        return sl_fail(error, SL_ERROR_DATA,
                       _("%s: has an axis of its own that the folder's names also give"),
                       first->name);
    if (grid->t > 0 && !clashes)
        return true;
    *grid = own.z > 1 ? (SlStackGrid){files, 1, 1} : (SlStackGrid){1, files, 1};
    return own.t == 1 ||
           sl_fail(error, SL_ERROR_DATA, _("%s: has time points of its own; open it by itself"),
                   first->name);
}

/* Each file is checked when it is read, and the last one now. One that is broken fails only then.
 */
static bool check_last(const Stack *stack, GError **error)
{
    g_autoptr(SlSource) last =
        stack->rules.needs_one_type && stack->paths->len > 1
            ? sl_format_open(stack->paths->pdata[stack->paths->len - 1], NULL)
            : NULL;
    return !last || !sl_shape_equal(last->info.shape, stack->file_shape) ||
           check_like_first(stack, last, error);
}

SlSource *sl_stack_open_with(const char *format, const char *name, GPtrArray *paths,
                             SlStackRules rules, GError **error)
{
    g_autoptr(SlSource) first = sl_format_open(paths->pdata[0], error);
    if (!first || sl_tiff_spans_files(first))
        return g_steal_pointer(&first);
    if (!arrange(&rules.grid, first, paths->len, error))
        return NULL;

    g_autoptr(SlSource) source = stack_part(format, name, paths, first, PART_IMAGE, rules);
    if (first->indices)
        source->indices = stack_part(format, name, paths, first->indices, PART_INDICES, rules);
    if (first->valid || first->may_have_valid)
        source->valid = stack_part(format, name, paths, first, PART_VALID, rules);
    if (first->states_meaning)
        gather_scan(&source->info, &first->info, paths);
    note_files(paths, first);
    return sl_shape_check(source->info.shape, name, error) && check_last(source->state, error)
               ? g_steal_pointer(&source)
               : NULL;
}

SlSource *sl_stack_open(const char *format, const char *name, GPtrArray *paths, GError **error)
{
    return sl_stack_open_with(format, name, paths, (SlStackRules){0}, error);
}
