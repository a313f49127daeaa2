#include "ui/gtk/results/sweep-sheet.h"

#include "ui/gtk/dialogs/dialogs.h"
#include "ui/gtk/results/sweep-tile.h"
#include "ui/gtk/widgets/field.h"
#include "ui/gtk/widgets/plot.h"
#include "ui/gtk/widgets/track.h"

#include <math.h>

#define USUAL_COUNT 11 /* in tenths of the range */
#define MAX_TILES 64

struct _SlSweepSheet {
    GtkBox parent_instance;
    GtkLabel *title, *stack_note;
    SlField *from, *to, *count;
    GtkGrid *tiles;
    GtkWidget *numbers;
    GtkDropDown *column;
    SlPlot *plot;

    SlDocument *document;
    SlSweep sweep;
    const SlOp *op; /* of the sweep's step; NULL while the sheet is closed */
    GCancellable *cancellable;
    GArray *values;
    GPtrArray *buttons;  /* one for each value */
    GPtrArray *findings; /* for each value so far, those of each step */
    SlTable *table;
};

G_DEFINE_FINAL_TYPE(SlSweepSheet, sl_sweep_sheet, GTK_TYPE_BOX)

static void clear(SlSweepSheet *self)
{
    sl_cancel_and_clear(&self->cancellable);
    for (guint i = 0; self->buttons && i < self->buttons->len; i++)
        gtk_grid_remove(self->tiles, self->buttons->pdata[i]);
    g_clear_pointer(&self->buttons, g_ptr_array_unref);
    g_clear_pointer(&self->values, g_array_unref);
    g_clear_pointer(&self->findings, g_ptr_array_unref);
    g_clear_pointer(&self->table, sl_table_unref);
}

bool sl_sweep_sheet_close(SlSweepSheet *self)
{
    if (!self->op)
        return false;
    self->op = NULL;
    g_signal_emit_by_name(self, "closed");
    clear(self);
    sl_scheduler_refresh(
        self->document->scheduler); /* values are read from whatever was rendered last */
    return true;
}

static SlRecipe *recipe_at(SlSweepSheet *self, guint index, GError **error)
{
    return sl_sweep_recipe(&self->sweep, sl_model_get_recipe(self->document->model),
                           g_array_index(self->values, double, index), error);
}

static void adopt(SlSweepSheet *self, int index)
{
    g_autoptr(SlRecipe) recipe =
        self->op && (guint)index < self->values->len ? recipe_at(self, (guint)index, NULL) : NULL;
    if (!recipe)
        return;
    sl_sweep_sheet_close(self);
    sl_model_set_recipe(self->document->model, recipe,
                        sl_model_get_view(self->document->model).content.step);
}

static void on_tile_clicked(SlSweepSheet *self, GtkWidget *tile)
{
    guint index;
    if (g_ptr_array_find(self->buttons, tile, &index))
        adopt(self, (int)index);
}

static void update_plot(SlSweepSheet *self)
{
    guint column = gtk_drop_down_get_selected(self->column);
    bool exists = self->table && column < (guint)self->table->columns - 1;
    sl_plot_set_logarithmic(self->plot, self->sweep.is_logarithmic);
    sl_plot_show_columns(self->plot, exists ? self->table : NULL, 0, exists ? 1 + (int)column : 0,
                         1);
}

/* The choice stays if it can; else it is the first number of the last step that has any. */
static void list_numbers(SlSweepSheet *self, const GPtrArray *last)
{
    GtkStringObject *chosen = gtk_drop_down_get_selected_item(self->column);
    int column = chosen ? sl_table_find(self->table, gtk_string_object_get_string(chosen)) : -1;
    for (guint step = last->len; column < 1 && step-- > 0;) {
        const SlFindings *findings = last->pdata[step];
        if (findings && (findings->results.values->len > 0 || findings->results.table))
            column = self->table->columns - (int)MAX(findings->results.values->len, 1);
    }
    g_autoptr(GtkStringList) names =
        gtk_string_list_new((const char *const *)self->table->names + 1);
    gtk_drop_down_set_model(self->column, G_LIST_MODEL(names));
    gtk_drop_down_set_selected(self->column, (guint)MAX(column - 1, 0));
}

static void free_findings(void *findings)
{
    if (findings)
        sl_findings_unref(findings);
}

/* Earlier steps do not change, and a step may merely report the value that it was given. */
static bool gives_a_curve(SlSweepSheet *self, int step, const SlFindings *findings)
{
    if (!findings || step < self->sweep.step)
        return false;
    bool echoes =
        step == self->sweep.step && !isnan(sl_findings_value(findings, self->sweep.param->key));
    return findings->results.values->len > (guint)echoes || findings->results.table;
}

/* `frame` may be NULL. */
static void add_result(SlSweepSheet *self, const SlFrame *frame, const char *error)
{
    sl_sweep_tile_show(self->buttons->pdata[self->findings->len], frame, error);
    const SlRecipe *recipe = sl_model_get_recipe(self->document->model);
    GPtrArray *found = g_ptr_array_new_with_free_func(free_findings);
    for (int step = 0; step < sl_recipe_length(recipe); step++)
        g_ptr_array_add(found, frame && !error && frame->steps[step].findings
                                   ? sl_findings_ref(frame->steps[step].findings)
                                   : NULL);
    g_ptr_array_add(self->findings, found);
    g_autoptr(SlTable) earlier = self->table;
    self->table = sl_sweep_tabulate(&self->sweep, recipe, self->values, self->findings);
    bool has_numbers = self->table && self->table->columns > 1;
    if (has_numbers && (!earlier || earlier->columns != self->table->columns))
        list_numbers(self, found);
    for (guint step = 0; has_numbers && step < found->len; step++)
        if (gives_a_curve(self, (int)step, found->pdata[step]))
            gtk_widget_set_visible(self->numbers, TRUE);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "sweep.export-table", has_numbers);
    update_plot(self);
}

/* The part of the picture that is in view, at the size of a tile. */
static SlViewport tile_viewport(SlSweepSheet *self, int *columns)
{
    SlViewport viewport = sl_model_get_viewport(self->document->model);
    GtkWidget *stack = gtk_widget_get_parent(GTK_WIDGET(self)); /* which has a size already */
    int scale = gtk_widget_get_scale_factor(stack);
    SlViewport shown = sl_scheduler_get_frame(self->document->scheduler)->viewport;
    double width = fmin(viewport.width, shown.zoom * (double)shown.image_width);
    double height =
        fmin(viewport.height, sl_viewport_row_zoom(&shown) * (double)shown.image_height);
    double room_width =
        scale * gtk_widget_get_width(stack) * (gtk_widget_get_visible(self->numbers) ? 0.68 : 1);
    *columns = sl_sweep_count_columns((int)self->values->len, width / height, room_width,
                                      scale * gtk_widget_get_height(stack));
    double shrinkage = fmin(room_width / *columns / width, 1);
    viewport.width = MAX((int)(width * shrinkage), 1);
    viewport.height = MAX((int)(height * shrinkage), 1);
    viewport.zoom *= shrinkage;
    return viewport;
}

static void render_next(SlSweepSheet *self);

static void on_rendered(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    if (g_cancellable_is_cancelled(g_task_get_cancellable(G_TASK(result))))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(SlFrame) frame = g_task_propagate_pointer(G_TASK(result), &error);
    add_result(data, frame, frame ? frame->error : error->message);
    if (frame)
        render_next(data);
}

static void render_next(SlSweepSheet *self)
{
    while (self->findings->len < self->values->len) {
        g_autoptr(GError) error = NULL;
        g_autoptr(SlRecipe) recipe = recipe_at(self, self->findings->len, &error);
        if (!recipe) {
            add_result(self, NULL, error->message);
            continue;
        }
        int columns;
        SlRequest request = sl_scheduler_get_request(self->document->scheduler);
        request.recipe = recipe;
        request.viewport = tile_viewport(self, &columns);
        g_autoptr(GTask) task = g_task_new(NULL, self->cancellable, on_rendered, self);
        sl_sweep_tile_render(self->document, &request, task);
        return;
    }
}

static void add_tiles(SlSweepSheet *self)
{
    int columns;
    tile_viewport(self, &columns);
    for (int i = 0; i < (int)self->values->len; i++) {
        g_autofree char *caption =
            sl_sweep_caption(&self->sweep, g_array_index(self->values, double, i));
        g_autofree char *name = g_strdup_printf("tile-%d", i);
        GtkWidget *tile = sl_sweep_tile_new(caption);
        gtk_widget_set_name(tile, name);
        g_signal_connect_swapped(tile, "clicked", G_CALLBACK(on_tile_clicked), self);
        gtk_grid_attach(self->tiles, tile, i % columns, i / columns, 1, 1);
        g_ptr_array_add(self->buttons, tile);
    }
}

static void restart(SlSweepSheet *self)
{
    const SlStep *step = sl_model_get_step(self->document->model, self->sweep.step);
    if (!self->op || !step || step->op != self->op ||
        sl_model_get_view(self->document->model).content.step < self->sweep.step) {
        sl_sweep_sheet_close(self);
        return;
    }
    clear(self);
    self->cancellable = g_cancellable_new();
    self->values = sl_sweep_values(&self->sweep);
    self->buttons = g_ptr_array_new();
    self->findings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    sl_field_show(self->from, sl_number_format_short(self->sweep.from).text);
    sl_field_show(self->to, sl_number_format_short(self->sweep.to).text);
    sl_field_show(self->count, sl_number_format(self->sweep.count).text);
    gtk_widget_set_visible(GTK_WIDGET(self->stack_note),
                           sl_scheduler_get_frame(self->document->scheduler)->info.shape.z > 1);
    add_tiles(self);
    render_next(self);
}

static void on_typed(SlSweepSheet *self, const char *text, SlField *field)
{
    SlSweep *sweep = &self->sweep;
    double value;
    if (!self->op || !sl_read_number(self->document, text, &value))
        return;
    if (field == self->count)
        sweep->count = (int)CLAMP(value, 2, MAX_TILES);
    else
        *(field == self->from ? &sweep->from : &sweep->to) =
            CLAMP(value, sweep->param->min, sweep->param->max);
    sweep->is_logarithmic = sweep->param->is_logarithmic && fmin(sweep->from, sweep->to) > 0;
    restart(self);
}

static bool expects_a_curve(SlSweepSheet *self)
{
    for (int step = 0; step <= sl_model_get_view(self->document->model).content.step; step++)
        if (gives_a_curve(self, step, sl_scheduler_get_findings(self->document->scheduler, step)))
            return true;
    return false;
}

void sl_sweep_sheet_open(SlSweepSheet *self, SlSweep sweep)
{
    self->op = NULL;
    sl_document_select(self->document,
                       MAX(sweep.step, sl_model_get_view(self->document->model).content.step));
    self->op = sl_model_get_step(self->document->model, sweep.step)->op;
    self->sweep = sweep;
    self->sweep.count = USUAL_COUNT;
    self->sweep.is_logarithmic &= sweep.from > 0;
    g_autofree char *title = g_strdup_printf("%s: %s", _(self->op->title), _(sweep.param->label));
    sl_label_show(self->title, title);
    gtk_widget_set_visible(self->numbers, expects_a_curve(self));
    gtk_drop_down_set_model(self->column, NULL);
    restart(self);
    gtk_widget_grab_focus(self->buttons->pdata[0]);
}

static void export_sheet(GtkWidget *widget, const char *path)
{
    SlSweepSheet *self = SL_SWEEP_SHEET(widget);
    if (self->op)
        sl_exporter_export(self->document->exporter,
                           (SlExport){.image_path = path, .sweep = self->sweep});
}

static void export_numbered(GtkWidget *widget, const char *path)
{
    SlSweepSheet *self = SL_SWEEP_SHEET(widget);
    if (self->op)
        sl_exporter_export(
            self->document->exporter,
            (SlExport){.image_path = path, .sweep = self->sweep, .numbering = SL_NUMBER_SWEEP});
}

static void export_table(GtkWidget *widget, const char *path)
{
    SlSweepSheet *self = SL_SWEEP_SHEET(widget);
    if (self->op)
        sl_exporter_export(self->document->exporter,
                           (SlExport){.table_path = path, .sweep = self->sweep});
}

static void on_export(GtkWidget *widget, const char *action, G_GNUC_UNUSED GVariant *none)
{
    bool is_table = g_str_has_suffix(action, "table");
    g_autofree char *name = sl_suggest_file_name(SL_SWEEP_SHEET(widget)->document,
                                                 is_table ? "sweep.csv" : "sweep.png");
    sl_choose_file(widget, SL_CHOOSE_NEW_FILE, _("Export the Sweep"), name,
                   is_table                            ? export_table
                   : g_str_has_suffix(action, "sheet") ? export_sheet
                                                       : export_numbered);
}

void sl_sweep_sheet_set_document(SlSweepSheet *self, SlDocument *document)
{
    self->document = sl_widget_follow(self, document, G_CALLBACK(restart), "recipe-changed",
                                      "view-changed", NULL);
    sl_widget_follow(self, document, G_CALLBACK(sl_sweep_sheet_close), "input-changed", NULL);
}

static void sl_sweep_sheet_dispose(GObject *object)
{
    SL_SWEEP_SHEET(object)->op = NULL;
    clear(SL_SWEEP_SHEET(object));
    G_OBJECT_CLASS(sl_sweep_sheet_parent_class)->dispose(object);
}

static void sl_sweep_sheet_class_init(SlSweepSheetClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_sweep_sheet_dispose;
    g_type_ensure(SL_TYPE_FIELD);
    g_type_ensure(SL_TYPE_PLOT);
    g_signal_new("closed", SL_TYPE_SWEEP_SHEET, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
    gtk_widget_class_install_action(widget_class, "sweep.export-sheet", NULL, on_export);
    gtk_widget_class_install_action(widget_class, "sweep.export-numbered", NULL, on_export);
    gtk_widget_class_install_action(widget_class, "sweep.export-table", NULL, on_export);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/sweep-sheet.ui");
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, title);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, stack_note);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, from);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, to);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, count);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, tiles);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, numbers);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, column);
    gtk_widget_class_bind_template_child(widget_class, SlSweepSheet, plot);
    gtk_widget_class_bind_template_callback(widget_class, on_typed);
    gtk_widget_class_bind_template_callback(widget_class, update_plot);
    gtk_widget_class_bind_template_callback(widget_class, adopt);
    gtk_widget_class_bind_template_callback(widget_class, sl_sweep_sheet_close);
}

static void sl_sweep_sheet_init(SlSweepSheet *self)
{
    gtk_widget_init_template(GTK_WIDGET(self));
}
