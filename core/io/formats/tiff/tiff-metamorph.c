/* MetaMorph's STK has one directory, and its planes follow the first. Its tags are longer than
 * their counts say, and are always little-endian. */
#include "core/io/common/decode.h"
#include "core/io/common/format.h"
#include "core/io/formats/tiff/tiff-description.h"

#include <math.h>

#define TAG_PROPERTIES 33628 /* pairs of a key and its value, or the value's offset */
#define TAG_PLANES 33629
#define MAX_PROPERTIES 1000
#define MILLISECONDS_PER_DAY 86400e3

enum {
    KEY_IS_CALIBRATED = 3,
    KEY_WIDTH, /* of a pixel, as a fraction */
    KEY_HEIGHT,
    KEY_UNIT, /* a length, then the letters */
    KEY_COUNT,
};

typedef struct {
    int32_t distance[2]; /* from the plane before, as a fraction */
    uint32_t day, milliseconds, changed[2];
} Plane;

static int64_t offset_of(const SlTiffEntry *entry)
{
    return sl_decode_unsigned(entry->value, 4, false);
}

static double read_fraction(const SlFile *file, int64_t offset)
{
    uint32_t parts[2];
    return offset > 0 && sl_file_read(file, offset, parts, sizeof parts, NULL) && parts[1] > 0
               ? (double)parts[0] / parts[1]
               : 0;
}

/* Returns the micrometres in the unit, or 0. */
static double read_calibration(const SlTiff *tiff, SlPixelSize *size)
{
    SlTiffEntry entry = sl_tiff_find_entry(tiff, TAG_PROPERTIES);
    uint32_t pair[2], values[KEY_COUNT] = {0}, length = 0;
    for (int64_t i = 0; entry.type == TIFF_LONG && i < MIN(entry.count, MAX_PROPERTIES); i++)
        if (sl_file_read(tiff->file, offset_of(&entry) + 8 * i, pair, sizeof pair, NULL) &&
            pair[0] < KEY_COUNT)
            values[pair[0]] = pair[1];
    char name[32] = "";
    if (!values[KEY_IS_CALIBRATED] ||
        !sl_file_read(tiff->file, values[KEY_UNIT], &length, sizeof length, NULL) ||
        length >= sizeof name ||
        !sl_file_read(tiff->file, (int64_t)values[KEY_UNIT] + 4, name, length, NULL))
        return 0;
    double unit = sl_unit_micrometres(name);
    size->x = sl_length_micrometres(read_fraction(tiff->file, values[KEY_WIDTH]), unit);
    size->y = sl_length_micrometres(read_fraction(tiff->file, values[KEY_HEIGHT]), unit);
    return unit;
}

void sl_tiff_describe_metamorph(const SlTiff *tiff, SlTiffDescription *description)
{
    SlTiffEntry entry = sl_tiff_find_entry(tiff, TAG_PLANES);
    Plane first, last;
    int64_t planes = MIN(entry.count, SL_TIFF_MAX_COUNT);
    if (planes == 0 || entry.type != TIFF_RATIONAL || TIFFIsBigEndian(tiff->tiff) ||
        !sl_file_read(tiff->file, offset_of(&entry), &first, sizeof first, NULL))
        return;
    double unit = read_calibration(tiff, &description->pixel_size);
    if (tiff->pages->len > 1 || planes == 1)
        return;
    description->is_metamorph = true;
    description->t = description->c = 1;
    description->z = planes;
    if (first.distance[0] != 0 && first.distance[1] != 0) {
        description->pixel_size.z =
            sl_length_micrometres(fabs((double)first.distance[0] / first.distance[1]), unit);
        return;
    }
    if (!sl_file_read(tiff->file, offset_of(&entry) + (planes - 1) * (int64_t)sizeof last, &last,
                      sizeof last, NULL))
        return;
    double span = ((double)last.day - first.day) * MILLISECONDS_PER_DAY + last.milliseconds -
                  first.milliseconds;
    description->time_step = sl_duration_seconds(span / (double)(planes - 1), "ms");
    if (description->time_step > 0) {
        description->t = planes;
        description->z = 1;
    }
}
