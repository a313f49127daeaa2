/* The angles of a tilt series: in a file that IMOD or SerialEM put beside it, or in its header. */
#include "core/io/common/pattern.h"
#include "core/io/formats/mrc/mrc.h"
#include "core/io/text/text.h"

#include <string.h>

#define VOLUME_NAME "(?i)(\\.(rec|map)|[._](rec|vol|full)\\.mrc)(\\.gz)?$"
#define SERIES_NAME "(?i)(\\.(st|ali|preali|mrcs)|[._](st|ali|preali)\\.mrc)(\\.gz)?$"
#define ALIGNED_NAME "(?i)(\\.ali|[._]ali\\.mrc)(\\.gz)?$"
#define IMOD_VOLUME_LABEL "Tomographic reconstruction"
#define SERIALEM_HAS_TILT 1
#define MAX_TILTS 100000

/* NAME.rawtlt holds the stage's angles, and NAME.tlt those that the alignment has refined. */
static char *find_tilt_file(const char *path)
{
    static const char *const extensions[] = {"rawtlt", "RAWTLT", "tlt", "TLT"};
    const char *dot = strrchr(path, '.');
    g_autofree char *stage = sl_match_group("(?i)([._](pre)?ali\\.mrc)$", path);
    size_t length = strlen(path), stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : length;
    const size_t stems[] = {stem, length, stage ? length - strlen(stage) : stem};
    size_t first = sl_matches(ALIGNED_NAME, path) ? 2 : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        for (size_t k = 0; k < G_N_ELEMENTS(stems); k++) {
            g_autofree char *candidate = g_strdup_printf(
                "%.*s.%s", (int)stems[k], path, extensions[(first + i) % G_N_ELEMENTS(extensions)]);
            if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&candidate);
        }
    return NULL;
}

/* A section's record starts with its angle: SerialEM's in hundredths of a degree, and Agard's as a
 * float after the integers. NULL unless there are some that differ. */
static GArray *read_own_tilts(const SlFile *file, const SlMrcHeader *header, int64_t count)
{
    const uint8_t *record = header->words[SL_MRC_RECORD];
    int64_t first = sl_decode_unsigned(record, 2, header->is_big_endian);
    int64_t second = sl_decode_unsigned(record + 2, 2, header->is_big_endian);
    bool is_agard = memcmp(header->words[SL_MRC_EXTENSION_TYPE], "AGAR", 4) == 0 && second > 0;
    bool is_serialem = memcmp(header->words[SL_MRC_EXTENSION_TYPE], "SERI", 4) == 0 && first >= 2 &&
                       second & SERIALEM_HAS_TILT;
    int64_t size = is_agard ? 4 * (first + second) : first;
    if ((!is_agard && !is_serialem) || count > MAX_TILTS ||
        count * size > sl_mrc_word(header, SL_MRC_EXTENSION_SIZE))
        return NULL;
    SlStorage storage = {is_agard ? SL_DTYPE_FLOAT32 : SL_DTYPE_INT16, header->is_big_endian,
                         false};
    g_autoptr(GArray) angles = g_array_new(FALSE, FALSE, sizeof(double));
    bool varies = false;
    for (int64_t i = 0; i < count; i++) {
        uint8_t bytes[4];
        float stored;
        if (!sl_file_read(file, SL_MRC_HEADER_SIZE + i * size + (is_agard ? 4 * first : 0), bytes,
                          (int64_t)sl_dtype_size(storage.dtype), NULL))
            return NULL;
        sl_decode(storage, bytes, 1, 1, &stored);
        double angle = is_agard ? sl_round_digits(stored, 7) : stored / 100.0;
        g_array_append_val(angles, angle);
        varies |= fabs(angle - g_array_index(angles, double, 0)) > 1;
    }
    return varies ? g_steal_pointer(&angles) : NULL;
}

static bool is_volume(const SlSource *source, const SlMrcHeader *header)
{
    if (source->states_meaning)
        return source->info.kind != SL_KIND_PROJECTIONS && source->info.kind != SL_KIND_INTENSITY;
    return source->info.shape.t > 1 || sl_matches(VOLUME_NAME, source->name) ||
           memmem(header->labels, sizeof header->labels, IMOD_VOLUME_LABEL,
                  strlen(IMOD_VOLUME_LABEL));
}

bool sl_mrc_attach_tilts(SlSource *source, const SlFile *file, const SlMrcHeader *header,
                         GError **error)
{
    if (is_volume(source, header))
        return true;
    int64_t count = source->info.shape.z;
    g_autofree char *path = find_tilt_file(source->name);
    g_autoptr(GArray) angles =
        path ? sl_angles_read(path, error) : read_own_tilts(file, header, count);
    if (!angles)
        return !path;
    /* A series may lack a few views. With quite another number of slices it is the tomogram. */
    if (ABS(count - angles->len) > MAX(2, angles->len / 5) &&
        !sl_matches(SERIES_NAME, source->name)) {
        source->info.unmatched_angles = angles->len;
        return true;
    }
    source->info.kind = SL_KIND_PROJECTIONS;
    source->info.pixel_size.z = 0;
    sl_source_set_angles(source, angles, path ? path : _("its header"));
    return true;
}
