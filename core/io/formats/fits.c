/* FITS, through CFITSIO: one image unit, scaled, with blank pixels as NaN and rows as stored. */
#include "core/io/common/axes.h"
#include "core/io/common/decode.h"
#include "core/io/common/format.h"

#include <fitsio.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_AXES 9 /* the most that the library reads parts of */

/* Not every build of the library is reentrant. */
static GMutex library_lock;

typedef struct {
    SlFile *file;
    fitsfile *handle;
    SlAxes axes;
    int stored_axis[SL_MAX_RANK]; /* FITS counts from the fastest, and may have more of length 1 */
} Fits;

static bool check(const Fits *fits, int status, GError **error)
{
    if (status == 0)
        return true;
    fits_clear_errmsg();
    if (status == END_OF_FILE || status == READ_ERROR)
        return sl_fail_truncated(fits->file->path, error);
    char cause[FLEN_STATUS];
    fits_get_errstatus(status, cause);
    return sl_fail(error, SL_ERROR_DATA, _("%s: invalid FITS: %s"), fits->file->path, cause);
}

/* `type` is TFLOAT or TDOUBLE. */
static bool read_as(const Fits *fits, int type, const SlSpan *spans, void *stored, GError **error)
{
    long first[MAX_AXES], last[MAX_AXES], steps[MAX_AXES];
    for (int axis = 0; axis < MAX_AXES; axis++)
        first[axis] = last[axis] = steps[axis] = 1;
    for (int axis = 0; axis < fits->axes.rank; axis++) {
        first[fits->stored_axis[axis]] = spans[axis].start + 1;
        last[fits->stored_axis[axis]] = sl_span_end(spans[axis]);
    }
    /* Where it looks for blanks among floats, the library takes infinities for them too. */
    int status = 0, bits = 0, has_blanks = 0;
    fits_get_img_type(fits->handle, &bits, &status);
    float blank = bits > 0 || fits_is_compressed_image(fits->handle, &status) ? NAN : 0;
    fits_read_subset(fits->handle, type, first, last, steps,
                     type == TFLOAT ? (void *)&blank : &(double){blank}, stored, &has_blanks,
                     &status);
    return check(fits, status, error);
}

static bool read_spans(const void *fits, const SlSpan *spans, float *stored, GError **error)
{
    return read_as(fits, TFLOAT, spans, stored, error);
}

static bool read_residual_spans(const void *data, const SlSpan *spans, float *stored,
                                GError **error)
{
    const Fits *fits = data;
    int64_t count = sl_axes_count(&fits->axes, spans);
    g_autofree double *values = sl_try_allocate(count, sizeof *values, fits->file->path, error);
    if (!values || !read_as(fits, TDOUBLE, spans, values, error))
        return false;
    sl_decode((SlStorage){SL_DTYPE_FLOAT64, .gives_residuals = true}, values, 1, count, stored);
    return true;
}

static bool read_with(SlReadSpans read, SlSource *source, SlBox box, float *samples, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library_lock);
    const Fits *fits = source->state;
    return sl_file_check_unchanged(fits->file, error) &&
           sl_axes_read(&fits->axes, box, read, fits, source->name, samples, error);
}

static bool read_fits(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(read_spans, source, box, samples, error);
}

static bool read_residuals(SlSource *source, SlBox box, float *samples, GError **error)
{
    return read_with(read_residual_spans, source, box, samples, error);
}

static void free_fits(void *data)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library_lock);
    Fits *fits = data;
    if (fits->handle)
        fits_close_file(fits->handle, &(int){0});
    sl_file_unref(fits->file);
    g_free(fits);
}

static bool holds_image(fitsfile *handle)
{
    int status = 0, type = 0, rank = 0;
    LONGLONG width = 0;
    fits_get_hdu_type(handle, &type, &status);
    return type == IMAGE_HDU &&
           fits_get_img_paramll(handle, 1, NULL, &rank, &width, &status) == 0 && rank > 0 &&
           width > 0;
}

/* `wanted` is a unit's name or its number from 0, or NULL for any. */
static bool is_wanted(fitsfile *handle, int number, const char *wanted)
{
    char name[FLEN_VALUE] = "";
    fits_read_key_str(handle, "EXTNAME", name, NULL, &(int){0});
    g_autofree char *digits = g_strdup_printf("%d", number);
    return !wanted || g_ascii_strcasecmp(wanted, name) == 0 || g_str_equal(wanted, digits);
}

static bool move_to_image(SlSource *source, const char *wanted, GError **error)
{
    const Fits *fits = source->state;
    int status = 0, chosen = -1, images = 0;
    for (int unit = 0; fits_movabs_hdu(fits->handle, unit + 1, NULL, &status) == 0; unit++) {
        if (!holds_image(fits->handle))
            continue;
        images++;
        chosen = chosen < 0 && is_wanted(fits->handle, unit, wanted) ? unit : chosen;
    }
    if (chosen < 0 && status != END_OF_FILE)
        return check(fits, status, error);
    if (chosen < 0 && wanted)
        return sl_fail(error, SL_ERROR_DATA, _("%s: there is no image unit %s"), source->name,
                       wanted);
    if (chosen < 0)
        return sl_fail(error, SL_ERROR_DATA, _("%s: the FITS file has no image, or is truncated"),
                       source->name);
    if (images > 1 && !wanted)
        sl_source_warn(source, _("%s: only the first of its images is read"), source->name);
    status = 0;
    return check(fits, fits_movabs_hdu(fits->handle, chosen + 1, NULL, &status), error);
}

static SlDtype find_dtype(int bits)
{
    switch (bits) {
    case SBYTE_IMG:
        return SL_DTYPE_INT8;
    case BYTE_IMG:
        return SL_DTYPE_UINT8;
    case USHORT_IMG:
        return SL_DTYPE_UINT16;
    case ULONG_IMG:
        return SL_DTYPE_UINT32;
    case ULONGLONG_IMG:
        return SL_DTYPE_UINT64;
    default:
        return sl_dtype_find(bits < 0 ? 'f' : 'i', abs(bits) / 8);
    }
}

static bool find_axes(Fits *fits, const char *letters, GError **error)
{
    static const char *const plain[] = {"", "X", "YX", "ZYX", "TZYX", "TZCYX"};
    int status = 0, rank = 0;
    LONGLONG lengths[MAX_AXES] = {0};
    if (!check(fits, fits_get_img_paramll(fits->handle, MAX_AXES, NULL, &rank, lengths, &status),
               error))
        return false;
    SlAxes *axes = &fits->axes;
    for (int axis = MIN(rank, MAX_AXES) - 1; axis >= 0; axis--) {
        if (axis >= 2 && lengths[axis] == 1)
            continue;
        if (axes->rank < SL_MAX_RANK) {
            fits->stored_axis[axes->rank] = axis;
            axes->lengths[axes->rank] = lengths[axis];
        }
        axes->rank++;
    }
    axes->rank = rank > MAX_AXES ? rank : axes->rank;
    return sl_axes_name(axes, letters ? letters : plain[CLAMP(axes->rank, 0, SL_MAX_RANK)],
                        fits->file->path, error);
}

/* The library reads whole records, so it needs the padding after the data too. */
static bool check_complete(const Fits *fits, GError **error)
{
    int status = 0;
    LONGLONG end = 0;
    return check(fits, fits_get_hduaddrll(fits->handle, NULL, NULL, &end, &status), error) &&
           (end <= fits->file->size || sl_fail_truncated(fits->file->path, error));
}

static bool read_number(const Fits *fits, const char *prefix, int i, int j, double *value)
{
    g_autofree char *key =
        j ? g_strdup_printf("%s%d_%d", prefix, i, j) : g_strdup_printf("%s%d", prefix, i);
    double found;
    if (fits_read_key_dbl(fits->handle, key, &found, NULL, &(int){0}) != 0)
        return false;
    *value = found;
    return true;
}

/* In micrometres; 0 unless the coordinate is a length. One in nanometres may be a wavelength. */
static double coordinate_unit(const Fits *fits, int i)
{
    g_autofree char *unit_key = g_strdup_printf("CUNIT%d", i);
    g_autofree char *type_key = g_strdup_printf("CTYPE%d", i);
    char unit[FLEN_VALUE] = "", type[FLEN_VALUE] = "";
    fits_read_key_str(fits->handle, unit_key, unit, NULL, &(int){0});
    fits_read_key_str(fits->handle, type_key, type, NULL, &(int){0});
    return strstr(type, "WAV") ? 0 : sl_unit_micrometres(unit);
}

static bool has_column(const Fits *fits, const char *matrix, int j)
{
    for (int i = 1; i <= MAX_AXES; i++)
        if (read_number(fits, matrix, i, j, &(double){0}))
            return true;
    return false;
}

/* A step along pixel axis j moves coordinate i by CDELTi PCi_j, or else by CDi_j. */
static double pixel_length(const Fits *fits, char letter)
{
    const char *found = strchr(fits->axes.letters, letter);
    if (!found)
        return 0;
    int j = fits->stored_axis[found - fits->axes.letters] + 1;
    bool has_pc = has_column(fits, "PC", j), uses_cd = !has_pc && has_column(fits, "CD", j);
    double length = 0;
    for (int i = 1; i <= MAX_AXES; i++) {
        double element = i == j && !uses_cd, step = uses_cd || has_pc;
        read_number(fits, uses_cd ? "CD" : "PC", i, j, &element);
        if (element == 0)
            continue;
        if (!uses_cd)
            read_number(fits, "CDELT", i, 0, &step);
        if (coordinate_unit(fits, i) == 0)
            return 0;
        length = hypot(length, element * step * coordinate_unit(fits, i));
    }
    return sl_length_micrometres(length, 1);
}

/* By descriptor: the file may be an unpacked copy, and the library reads syntax into names. */
static int open_handle(Fits *fits)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fits->file->descriptor);
    return fits_open_diskfile(&fits->handle, path, READONLY, &(int){0});
}

static bool describe(SlSource *source, const SlOpenOptions *options, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library_lock);
    Fits *fits = source->state;
    int status = 0, bits = 0;
    if (!check(fits, open_handle(fits), error) || !move_to_image(source, options->dataset, error) ||
        !find_axes(fits, options->axes, error) || !check_complete(fits, error) ||
        !check(fits, fits_get_img_equivtype(fits->handle, &bits, &status), error))
        return false;
    source->dtype = find_dtype(bits);
    source->info.shape = sl_axes_shape(&fits->axes);
    SlPixelSize size = {pixel_length(fits, 'X'), pixel_length(fits, 'Y'), pixel_length(fits, 'Z')};
    if (size.x > 0 && size.y > 0)
        source->info.pixel_size = size;
    sl_source_set_appearance(source, options->axes && source->info.shape.c == 3);
    fits_clear_errmsg();
    return true;
}

static SlSource *open_fits(const SlFile *file, const SlOpenOptions *options, GError **error)
{
    static const SlSourceClass class = {"fits", read_fits, free_fits, read_residuals};
    Fits *fits = g_new0(Fits, 1);
    fits->file = sl_file_ref(file);
    g_autoptr(SlSource) source = sl_source_new(&class, file->path, fits);
    return describe(source, options, error) ? g_steal_pointer(&source) : NULL;
}

/* Named by their numbers in the file, where units that are no images count too. */
static void list_units(const SlFile *file, GPtrArray *datasets)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&library_lock);
    Fits fits = {.file = (SlFile *)file};
    int status = open_handle(&fits);
    for (int unit = 0; status == 0 && fits_movabs_hdu(fits.handle, unit + 1, NULL, &status) == 0;
         unit++) {
        char name[FLEN_VALUE] = "";
        int bits = 0;
        fits.axes = (SlAxes){0};
        fits_read_key_str(fits.handle, "EXTNAME", name, NULL, &(int){0});
        if (!holds_image(fits.handle) || !find_axes(&fits, NULL, NULL) ||
            fits_get_img_equivtype(fits.handle, &bits, &status) != 0)
            continue;
        g_autofree char *number = g_strdup_printf("%d", unit);
        bool is_named = *name && !sl_datasets_has(datasets, name);
        sl_datasets_add_array(datasets, is_named ? name : number, &fits.axes, find_dtype(bits));
    }
    if (fits.handle)
        fits_close_file(fits.handle, &(int){0});
    fits_clear_errmsg();
}

static bool is_fits(const SlFile *file)
{
    return sl_file_has_bytes(file, 0, "SIMPLE  =", 9);
}

const SlFormat sl_fits_format = {
    .name = "FITS",
    .extensions = "fits fit fts",
    .mime_type = "application/fits",
    .reads = "image units, scaled, with blanks as NaN and rows as stored",
    .calibration = "`CDELTi` with the `PC` matrix, or the `CD` matrix, if the unit is a length",
    .recognizes = is_fits,
    .list_datasets = list_units,
    .open = open_fits,
    .applies_axes = true,
    .is_self_contained = true,
};
