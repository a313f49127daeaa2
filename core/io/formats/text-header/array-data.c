#include "core/io/formats/text-header/array-data.h"

#include "core/data/number.h"
#include "core/io/common/chunked.h"
#include "core/io/common/format.h"
#include "core/io/common/gzip.h"
#include "core/io/common/pattern.h"

#include <string.h>

#define MAX_WORD_BYTES 80
#define MAX_FILES 1000000
#define BLOCK_VALUES 512

SlCursor sl_header_start(const SlFile *file)
{
    return (SlCursor){.file = file,
                      .offset = sl_file_has_bytes(file, 0, "\xef\xbb\xbf", 3) ? 3 : 0};
}

GStrv sl_header_words(const char *text)
{
    GStrv words = g_strsplit_set(text ? text : "", " \t", -1), kept = words;
    for (char **word = words; *word; word++)
        if (**word)
            *kept++ = *word;
        else
            g_free(*word);
    *kept = NULL;
    return words;
}

double sl_word_number(const char *word)
{
    double number;
    return word && sl_number_parse(word, &number) ? number : NAN;
}

int64_t sl_word_integer(const char *word, int64_t otherwise)
{
    double number = sl_word_number(word);
    return fabs(number) < 0x1p53 && number == floor(number) ? (int64_t)number : otherwise;
}

int64_t sl_header_integer(const SlTag *fields, const char *name, int64_t otherwise)
{
    return sl_tag_find(fields, name) ? sl_tag_integer(fields, name, INT64_MIN) : otherwise;
}

bool sl_header_has_numbers(const char *text)
{
    g_auto(GStrv) words = sl_header_words(text);
    for (char **word = words; *word; word++)
        if (isnan(sl_word_number(*word)) && !sl_matches("(?i)^-?nan$", *word))
            return false;
    return true;
}

/* Up to so many letters. */
static void read_word(SlCursor *cursor, char *word, int limit)
{
    int length = 0;
    while (length < limit && (length == 0 || sl_cursor_left(cursor) > 0) && !cursor->has_failed) {
        char letter = (char)sl_cursor_unsigned(cursor, 1);
        if (!g_ascii_isspace(letter) && letter != ',')
            word[length++] = letter;
        else if (length > 0)
            break;
    }
    word[length] = '\0';
}

/* Commas part values, so decimal commas show as a surplus. */
static bool check_end(SlCursor *cursor, GError **error)
{
    char word[MAX_WORD_BYTES + 1];
    read_word(cursor, word, MAX_WORD_BYTES);
    return isnan(sl_word_number(word)) ||
           sl_fail(error, SL_ERROR_DATA,
                   _("%s: has more values than its header says; check the sizes, and write "
                     "decimal points"),
                   cursor->file->path);
}

/* Decimal numbers become float64, and pairs of hexadecimal digits bytes. */
static SlFile *parse_text(SlCursor *cursor, bool is_hex, int64_t size, GError **error)
{
    g_autoptr(SlFile) copy = sl_file_new_copy(cursor->file, error);
    union {
        double numbers[BLOCK_VALUES];
        uint8_t bytes[BLOCK_VALUES];
    } block;
    int width = is_hex ? 1 : sizeof(double);
    while (copy && copy->size < size) {
        int64_t count = MIN((size - copy->size) / width, BLOCK_VALUES);
        for (int i = 0; i < count; i++) {
            char word[MAX_WORD_BYTES + 1], *end;
            read_word(cursor, word, is_hex ? 2 : MAX_WORD_BYTES);
            if (!sl_cursor_check(cursor, error))
                return NULL;
            if (is_hex)
                block.bytes[i] = (uint8_t)g_ascii_strtoull(word, &end, 16);
            else
                block.numbers[i] = g_ascii_strtod(word, &end);
            if (*end || !*word) {
                sl_fail(error, SL_ERROR_DATA, _("%s: value %lld is no number"), copy->path,
                        (long long)(copy->size / width) + i + 1);
                return NULL;
            }
        }
        if (!sl_file_append(copy, &block, count * width, error))
            return NULL;
    }
    return copy && check_end(cursor, error) ? g_steal_pointer(&copy) : NULL;
}

/* The file that has `size` bytes of samples from *offset on. It is a copy unless they are raw. */
static SlFile *find_samples(SlCursor *cursor, const SlArrayData *data, int64_t size,
                            int64_t *offset, GError **error)
{
    for (int64_t i = 0; i < data->lines && sl_cursor_left(cursor) > 0; i++)
        g_free(sl_cursor_line(cursor));
    int64_t skipped = MAX(data->content_bytes, 0);
    bool is_packed = data->coding == SL_ARRAY_PACKED;
    sl_cursor_skip(cursor, data->file_bytes + (is_packed ? 0 : skipped));
    if (!sl_cursor_check(cursor, error))
        return NULL;
    g_autoptr(SlFile) file = NULL;
    *offset = 0;
    if (data->coding == SL_ARRAY_RAW) {
        file = sl_file_ref(cursor->file);
        *offset = cursor->offset;
    } else if (is_packed) {
        file = sl_file_unpack_from(cursor->file, cursor->offset,
                                   data->content_bytes < 0 ? INT64_MAX : skipped + size, error);
        *offset = skipped;
    } else {
        file = parse_text(cursor, data->coding == SL_ARRAY_HEX, size, error);
    }
    if (!file || (file->size - *offset < size && !sl_fail_truncated(file->path, error)))
        return NULL;
    if (data->content_bytes < 0)
        *offset = file->size - size;
    return g_steal_pointer(&file);
}

static SlStorage storage_of(const SlArrayData *data)
{
    return data->coding == SL_ARRAY_DECIMAL ? (SlStorage){.dtype = SL_DTYPE_FLOAT64}
                                            : data->storage;
}

static SlSource *open_whole(const char *format, SlCursor *cursor, const SlArrayData *data,
                            GError **error)
{
    SlRawLayout layout = {0, storage_of(data), data->axes};
    g_autoptr(SlFile) file = find_samples(cursor, data, sl_raw_end(&layout), &layout.offset, error);
    SlSource *source = file ? sl_raw_open(format, file, &layout, error) : NULL;
    /* A typed header with a wrong size or type reads as noise. Some writers add a line end. */
    int64_t surplus = source ? file->size - sl_raw_end(&layout) : 0;
    if (surplus > 2 && data->coding == SL_ARRAY_RAW)
        sl_source_warn(source,
                       _("%s: its last %lld bytes are not read; check the header's sizes and type"),
                       file->path, (long long)surplus);
    return source;
}

typedef struct {
    SlArrayData data;
    GPtrArray *paths;
    uint64_t *fingerprints;
} Parts;

static bool read_part(const void *data, SlChunkRequest *request, GError **error)
{
    const Parts *parts = data;
    const char *path = parts->paths->pdata[request->index];
    if (!sl_path_check_unchanged(path, parts->fingerprints[request->index], error))
        return false;
    int64_t offset = 0;
    g_autoptr(SlFile) stored = sl_file_open(path, error);
    g_autoptr(SlFile) file = stored ? find_samples(&(SlCursor){.file = stored}, &parts->data,
                                                   request->size, &offset, error)
                                    : NULL;
    return file &&
           sl_file_read(file, offset + request->wanted.start,
                        request->bytes + request->wanted.start, request->wanted.count, error);
}

static void free_parts(void *data)
{
    Parts *parts = data;
    g_ptr_array_unref(parts->paths);
    g_free(parts->fingerprints);
    g_free(parts);
}

/* Each file holds an equal run of the array. */
static SlSource *open_parts(const char *format, const char *name, GPtrArray *paths,
                            const SlArrayData *data, GError **error)
{
    SlChunkLayout layout = {.axes = data->axes,
                            .storage = storage_of(data),
                            .decode = read_part,
                            .free_data = free_parts};
    int64_t left = paths->len;
    for (int axis = 0; axis < data->axes.rank && left > 0; axis++) {
        int64_t length = data->axes.lengths[axis], pieces = MIN(left, length);
        layout.chunk_lengths[axis] = length / pieces;
        left = length % pieces == 0 && left % pieces == 0 ? left / pieces : 0;
    }
    if (left != 1) {
        sl_fail(error, SL_ERROR_DATA, _("%s: its %u data files do not match its size"), name,
                paths->len);
        return NULL;
    }
    g_autofree uint64_t *fingerprints = g_new(uint64_t, paths->len);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(SlFile) file = sl_file_open(paths->pdata[i], error);
        if (!file)
            return NULL;
        fingerprints[i] = file->fingerprint;
    }
    layout.data = g_memdup2(&(Parts){*data, g_ptr_array_ref(paths), g_steal_pointer(&fingerprints)},
                            sizeof(Parts));
    return sl_chunked_open(format, name, &layout, error);
}

static void add_path(GPtrArray *paths, const char *folder, const char *name)
{
    g_ptr_array_add(paths, g_path_is_absolute(name) || g_str_equal(folder, ".")
                               ? g_strdup(name)
                               : g_build_filename(folder, name, NULL));
}

/* Without LAST there is a file for each place on the slowest axis. */
static bool add_numbered(GPtrArray *paths, const char *folder, const char *place, int64_t slowest)
{
    g_autofree char *before = sl_match_group("^([^%]*)%\\d?\\d?(?:\\.\\d)?[diu]", place);
    if (!before)
        return false;
    const char *field = place + strlen(before) + 1, *after = strpbrk(field, "diu") + 1;
    const char *point = memchr(field, '.', after - field);
    int width = (int)g_ascii_strtoll(point ? point + 1 : field, NULL, 10);
    int suffix = (int)strcspn(after, " \t");
    g_auto(GStrv) words = sl_header_words(after + suffix);
    guint count = g_strv_length(words);
    int64_t first = sl_word_integer(words[0], 1);
    int64_t last = sl_word_integer(count > 1 ? words[1] : NULL, first + slowest - 1);
    int64_t step = sl_word_integer(count > 2 ? words[2] : NULL, 1);
    for (int64_t i = first; step != 0 && (step > 0 ? i <= last : i >= last); i += step) {
        g_autofree char *name =
            g_strdup_printf(point || *field == '0' ? "%s%0*lld%.*s" : "%s%*lld%.*s", before, width,
                            (long long)i, suffix, after);
        add_path(paths, folder, name);
        if (!sl_path_is_taken(paths->pdata[paths->len - 1]) || paths->len == MAX_FILES)
            break;
    }
    return true;
}

static GPtrArray *list_files(SlCursor *header, const char *place, const SlAxes *axes)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_path_get_dirname(header->file->path);
    if (sl_matches("^LIST( +\\d+[dD]?)?$", place)) {
        for (char *line; paths->len < MAX_FILES && (line = sl_cursor_line(header)); g_free(line))
            if (*g_strstrip(line))
                add_path(paths, folder, line);
        return paths;
    }
    add_path(paths, folder, place);
    if (!sl_path_is_taken(paths->pdata[0]) && add_numbered(paths, folder, place, axes->lengths[0]))
        g_ptr_array_remove_index(paths, 0);
    return paths;
}

static SlSource *open_files(const char *format, SlCursor *header, const char *place,
                            const SlArrayData *data, GError **error)
{
    g_autoptr(GPtrArray) paths = list_files(header, place, &data->axes);
    /* A numbered list ends at the first file that is absent. */
    g_autoptr(SlFile) last = NULL;
    if (paths->len > 0 && !(last = sl_file_open(paths->pdata[paths->len - 1], error)))
        return NULL;
    return paths->len == 1 ? open_whole(format, &(SlCursor){.file = last}, data, error)
                           : open_parts(format, header->file->path, paths, data, error);
}

SlSource *sl_array_data_open(const char *format, SlCursor *header, const char *place,
                             const SlArrayData *data, GError **error)
{
    g_autoptr(GError) fault = NULL;
    const char *name = header->file->path;
    SlSource *source = place ? open_files(format, header, place, data, &fault)
                             : open_whole(format, header, data, &fault);
    if (!source) {
        bool names_header = g_str_has_prefix(fault->message, name);
        sl_fail(error, (SlErrorCode)fault->code, "%s%s%s", names_header ? "" : name,
                names_header ? "" : ": ", fault->message);
        return NULL;
    }
    g_free(source->name);
    source->name = g_strdup(name);
    source->dtype = data->storage.dtype;
    return source;
}
