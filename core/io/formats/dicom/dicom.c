/* The pixels of one DICOM file, rescaled to the modality's units. */
#include "core/io/formats/dicom/dicom.h"

#include "core/io/common/format.h"
#include "core/io/common/parallel.h"
#include "core/io/formats/dicom/dicom-pixels.h"

#include <math.h>

typedef struct {
    SlDicomHeader header;
    SlDicomPixels pixels;
    SlDicomSteps steps;
    GArray *slices; /* SlDicomSlice; NULL if the frames are not described one by one */
} Dicom;

typedef struct {
    const SlSource *source;
    SlBox box;
    float *samples;
} Request;

static bool read_frame(const void *data, int64_t number, GError **error)
{
    const Request *request = data;
    const Dicom *dicom = request->source->state;
    SlShape shape = request->source->info.shape;
    int64_t count = shape.c * request->box.y.count * shape.x;
    int64_t z = request->box.t * shape.z + request->box.z.start + number;
    int64_t index = dicom->slices ? g_array_index(dicom->slices, SlDicomSlice, z).index : z;
    float *samples = request->samples + number * count;
    if (!sl_dicom_pixels_read(&dicom->pixels, index, request->box.y, samples, error))
        return false;
    SlDicomFrame frame = sl_dicom_frame(&dicom->header, index);
    for (int64_t i = 0; i < count; i++)
        samples[i] = (float)(frame.slope * samples[i] + frame.intercept);
    return true;
}

static bool read_dicom(SlSource *source, SlBox box, float *samples, GError **error)
{
    return sl_run_tasks(box.z.count, read_frame, &(Request){source, box, samples}, error);
}

static void free_dicom(void *data)
{
    Dicom *dicom = data;
    sl_dicom_pixels_clear(&dicom->pixels);
    sl_dicom_header_clear(&dicom->header);
    g_clear_pointer(&dicom->slices, g_array_unref);
    g_free(dicom);
}

static bool sort_frames(SlSource *source, Dicom *dicom, GError **error)
{
    /* Two arrays that double, and the sort's scratch. */
    if (!sl_check_memory(source->info.shape.z, 5 * sizeof(SlDicomSlice), source->name, error))
        return false;
    dicom->slices = g_array_new(FALSE, FALSE, sizeof(SlDicomSlice));
    for (int64_t frame = 0; frame < source->info.shape.z; frame++) {
        SlDicomSlice slice = sl_dicom_slice(&dicom->header, frame, frame);
        g_array_append_val(dicom->slices, slice);
    }
    dicom->steps = sl_dicom_sort_slices(dicom->slices);
    source->info.shape.t = dicom->steps.volumes;
    source->info.shape.z /= dicom->steps.volumes;
    sl_dicom_set_depth(source, dicom->steps);
    return true;
}

static SlSource *open_dicom(const SlFile *file, G_GNUC_UNUSED const SlOpenOptions *options,
                            GError **error)
{
    static const SlSourceClass class = {"dicom", read_dicom, free_dicom, NULL};
    Dicom *dicom = g_new0(Dicom, 1);
    g_autoptr(SlSource) source = sl_source_new(&class, file->path, dicom);
    if (!sl_dicom_header_read(file, true, &dicom->header, error) ||
        !sl_dicom_pixels_init(&dicom->pixels, &dicom->header, error))
        return NULL;

    const SlDicomHeader *header = &dicom->header;
    source->dtype = dicom->pixels.dtype;
    source->info.shape = dicom->pixels.shape;
    SlDicomFrame first = sl_dicom_frame(header, 0);
    if (first.slope == 1 && first.intercept == 0)
        sl_source_set_appearance(source, source->info.shape.c == 3);
    double depth = header->slice_spacing != 0 ? header->slice_spacing : header->slice_thickness;
    double unit = sl_unit_micrometres("mm");
    source->info.pixel_size = (SlPixelSize){sl_length_micrometres(header->spacing[1], unit),
                                            sl_length_micrometres(header->spacing[0], unit),
                                            sl_length_micrometres(fabs(depth), unit)};
    SlShape *shape = &source->info.shape;
    if (header->frames->len == shape->z) {
        if (!sort_frames(source, dicom, error))
            return NULL;
    } else if (header->frame_time > 0 && shape->z > 1) {
        *shape = (SlShape){shape->z, 1, shape->c, shape->y, shape->x};
        source->info.time_step = sl_duration_seconds(header->frame_time, "ms");
    }
    if (header->has_lookup_table)
        sl_source_warn(source, _("%s: its modality look-up table is not applied"), file->path);
    return sl_dicom_unshear(g_steal_pointer(&source), dicom->slices, dicom->steps);
}

const SlFormat sl_dicom_format = {
    .name = "DICOM",
    .extensions = "dcm dicom",
    .mime_type = "application/dicom",
    .reads =
        "slices, multi-frame files and series, rescaled and ordered by position; uncompressed, "
        "deflated, RLE, JPEG, JPEG-LS and JPEG 2000; grey of 1 to 32 bits or floats, RGB, palette "
        "and YBR, which becomes RGB; RT doses with their grid scaling. A cine loop has the axis T, "
        "and "
        "so has a series that takes each position equally often",
    .calibration = "spacing and positions",
    .recognizes = sl_dicom_recognize,
    .open = open_dicom,
    .is_self_contained = true,
};
