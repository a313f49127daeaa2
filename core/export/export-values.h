/* The values of a result, as one file or as a TIFF for each slice. */
#pragma once

#include "core/export/export-run.h"

SlImageInfo sl_export_describe(const SlExportRun *run, SlSpan slices);
SlEncoding sl_export_encoding(const SlExport *job, const char *embedded_text);
/* The same for the file of the run's slices, with what it holds beside the values. */
SlEncoding sl_export_file_encoding(const SlExportRun *run, const char *embedded_text);
/* A writer of values alone, in that shape, with the encoding and the embedded recipe of `job`. */
SlWriter *sl_export_open_writer(SlExportRun *run, const SlExport *job, SlOutput *output,
                                const SlImageInfo *info);
/* Computes the run's slices. `writer` may be NULL. */
SlStatus sl_export_append(SlExportRun *run, SlWriter *writer);
SlStatus sl_export_values(SlExportRun *run, SlOutput *output);
SlStatus sl_export_numbered_values(SlExportRun *run);
