/* CBFlib's functions return 0 for success. */
#include "core/io/decoder/program/jobs.h"

#include <cbf.h>
#include <cbf_simple.h>
#include <math.h>

static bool find(cbf_handle handle, const char *category, const char *column, unsigned row)
{
    return !cbf_find_category(handle, category) && !cbf_find_column(handle, column) &&
           !cbf_select_row(handle, row);
}

static double read_number(cbf_handle handle, const char *category, const char *column, unsigned row)
{
    const char *text = NULL;
    char *end = NULL;
    if (!find(handle, category, column, row) || cbf_get_value(handle, &text) || !text)
        return NAN;
    double number = g_ascii_strtod(text, &end);
    return end == text ? NAN : number;
}

/* Of the array's dimension that has this precedence; 1 is the fastest. */
static double read_pitch(cbf_handle handle, int precedence)
{
    double index = precedence;
    for (unsigned row = 0; row < 2; row++)
        if (read_number(handle, "array_structure_list", "precedence", row) == precedence)
            index = read_number(handle, "array_structure_list", "index", row);
    for (unsigned row = 0; row < 2; row++)
        if (read_number(handle, "array_element_size", "index", row) == index)
            return read_number(handle, "array_element_size", "size", row);
    return NAN;
}

bool sl_decode_cbf(const SlJob *job, SlDecoded *result)
{
    cbf_handle handle;
    FILE *stream = fmemopen((void *)job->bytes, job->size, "rb"); /* the handle closes it */
    if (!stream || cbf_make_handle(&handle) || cbf_read_widefile(handle, stream, MSG_DIGEST) ||
        cbf_rewind_datablock(handle))
        return false;
    while (!find(handle, "array_data", "data", 0))
        if (cbf_next_datablock(handle))
            return false;
    unsigned arrays = 0, compression;
    int id, is_signed, is_unsigned, low, high, is_real;
    size_t size, count, read, width = 0, height = 0, depth = 0, padding;
    const char *order = NULL, *header = NULL;
    if (cbf_count_rows(handle, &arrays) ||
        cbf_get_arrayparameters_wdims(handle, &compression, &id, &size, &is_signed, &is_unsigned,
                                      &count, &low, &high, &is_real, &order, &width, &height,
                                      &depth, &padding) ||
        size > sizeof(double) || count > INT32_MAX)
        return false;
    void *bytes = sl_job_allocate(result, (int64_t)(count * size));
    if ((is_real ? cbf_get_realarray(handle, &id, bytes, size, count, &read)
                 : cbf_get_integerarray(handle, &id, bytes, size, is_signed, count, &read)) ||
        read != count || (width == 0 && cbf_get_image_size(handle, 0, 0, &height, &width)))
        return false;
    if (find(handle, "array_data", "header_contents", 0))
        cbf_get_value(handle, &header);
    double pitch_x = read_pitch(handle, 1), pitch_y = read_pitch(handle, 2);
    result->values = g_variant_new("(xxxxyx^aydddb)", (gint64)arrays, (gint64)MAX(depth, 1),
                                   (gint64)MAX(height, 1), (gint64)width,
                                   is_real     ? 'f'
                                   : is_signed ? 'i'
                                               : 'u',
                                   (gint64)size, header ? header : "", pitch_x, pitch_y,
                                   read_number(handle, "array_intensities", "undefined_value", 0),
                                   size > 1 && order && g_ascii_tolower(*order) == 'b');
    return !cbf_free_handle(handle);
}
