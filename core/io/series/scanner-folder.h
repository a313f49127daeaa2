/* A CT scanner's folder: numbered projections, and a text file with their geometry. */
#pragma once

#include "core/io/series/series.h"
#include "core/io/text/scanner-settings.h"

typedef struct {
    char *path; /* of the text file */
    SlScannerSettings settings;
    const SlSeries *series;
} SlScannerFolder;

void sl_scanner_folder_clear(SlScannerFolder *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlScannerFolder, sl_scanner_folder_clear)

/* Whether the path is such a text file, which then stands for its folder. */
bool sl_is_scanner_file(const char *path);

/* Looks for a text file whose projections are among `all`, or takes `chosen` unless that is NULL.
 * The series stays NULL if there is none. It fails if the folder holds several scans. */
bool sl_scanner_folder_find(const char *folder, const char *chosen, const GPtrArray *all,
                            SlScannerFolder *scan, GError **error);

/* Gives the source, which is that series, its angles, beam, pixel size and open-beam level. */
bool sl_scanner_folder_describe(const SlScannerFolder *scan, SlSource *source, GError **error);
