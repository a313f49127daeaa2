/* Writes the step in view to files, and tells the user how that went. */
#pragma once

#include "core/figure/plot.h"
#include "ui/gtk/document/saver.h"
#include "ui/gtk/document/scheduler.h"

#define SL_TYPE_EXPORTER (sl_exporter_get_type())
G_DECLARE_FINAL_TYPE(SlExporter, sl_exporter, SL, EXPORTER, GObject)

SlExporter *sl_exporter_new(SlNotifier *notifier, SlModel *model, SlScheduler *scheduler,
                            SlSaver *saver);

/* The job gets the model's input, recipe and view. */
void sl_exporter_export(SlExporter *self, SlExport job);

/* The extension chooses between the picture and the values. */
void sl_exporter_export_image(SlExporter *self, const char *path);
void sl_exporter_export_table(SlExporter *self, const char *path);

/* Writes the profile that is on show. */
void sl_exporter_export_profile(SlExporter *self, const char *path);
void sl_exporter_export_measurements(SlExporter *self, const char *path);

void sl_exporter_export_plot(SlExporter *self, const SlTablePlot *plot, const char *path);

/* With what its steps have learned from their strokes, which may take a moment. */
void sl_exporter_save_recipe(SlExporter *self, const char *path);
