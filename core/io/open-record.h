/* How an input was opened, as words for a recipe: "axes=TYX found-axes=ZYX".
 *
 * An option corrects what a file says of itself. So the record also holds what that was, and on
 * another input an option is used only if that one says the same, or nothing. */
#pragma once

#include "core/data/source.h"
#include "core/io/common/open-options.h"

/* What an input says when only its data set or raw layout is given. All zero if it is not known. */
typedef struct {
    char axes[6];
    SlPixelSize pixel_size;
    SlKind kind;
    int64_t bytes; /* of a file that is an image by itself, and was read as raw data all the same */
} SlFound;

typedef struct {
    SlOpenOptions options;
    SlFound found;
    GStrv words; /* holds the texts */
} SlOpenRecord;

/* `record` starts as {0}, and is cleared also after a failure. */
bool sl_open_record_parse(const char *text, SlOpenRecord *record, GError **error);
void sl_open_record_clear(SlOpenRecord *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlOpenRecord, sl_open_record_clear)

/* NULL if no option is set. */
char *sl_open_record_format(const SlOpenOptions *options, const SlFound *found);

SlFound sl_found_in(const SlSource *source);

/* Whether the record's option is meant for an input that says `found`. */
bool sl_open_record_has_axes_for(const SlOpenRecord *record, const SlFound *found);
bool sl_open_record_has_pixel_size_for(const SlOpenRecord *record, const SlFound *found);
bool sl_open_record_has_kind_for(const SlOpenRecord *record, const SlFound *found);
