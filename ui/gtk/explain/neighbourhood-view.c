#include "ui/gtk/explain/neighbourhood-view.h"

#include "core/view/kernel-view.h"
#include "ui/gtk/widgets/heat-map.h"
#include "ui/gtk/widgets/track.h"

#define MAX_LABELLED_SIDE 7
#define LABELLED_CELL 38
#define MIN_LABELLED_HEIGHT 134
#define SUM_DIGITS 6

struct _SlNeighbourhoodView {
    GtkBox parent_instance;
    GtkWidget *maps;
    SlHeatMap *labelled, *values, *weights, *products;
    GtkLabel *sum;

    SlDocument *document;
    GCancellable *cancellable;
    bool is_reading, is_outdated;
};

G_DEFINE_FINAL_TYPE(SlNeighbourhoodView, sl_neighbourhood_view, GTK_TYPE_BOX)

typedef struct {
    SlRequest request;
    SlPoint pixel;
} Question;

static void free_question(void *data)
{
    sl_request_unref(&((Question *)data)->request);
    g_free(data);
}

static void read_in_worker(SlEngine *engine, const SlMonitor *monitor, GTask *task)
{
    const Question *question = g_task_get_task_data(task);
    SlNeighbourhood *around =
        sl_neighbourhood_read(engine, &question->request, monitor, (int64_t)question->pixel.x,
                              (int64_t)question->pixel.y);
    g_task_return_pointer(task, around, around ? (GDestroyNotify)sl_neighbourhood_free : NULL);
}

static void show_neighbourhood(SlNeighbourhoodView *self, const SlNeighbourhood *around)
{
    const SlStencil *values = around->values, *weights = around->weights;
    bool is_small = MAX(values->width, values->height) <= MAX_LABELLED_SIDE;
    gtk_widget_set_visible(GTK_WIDGET(self->labelled), is_small);
    gtk_widget_set_visible(self->maps, !is_small);
    if (is_small) {
        gtk_widget_set_size_request(GTK_WIDGET(self->labelled), -1,
                                    MAX(values->height * LABELLED_CELL + 2, MIN_LABELLED_HEIGHT));
        sl_heat_map_show(self->labelled, values, SL_HEAT_GRAY, weights);
    } else {
        g_autofree SlStencil *products = sl_stencil_new(values->width, values->height);
        for (int i = 0; i < values->width * values->height; i++)
            products->weights[i] = values->weights[i] * weights->weights[i];
        sl_heat_map_show(self->values, values, SL_HEAT_GRAY, NULL);
        sl_heat_map_show(self->weights, weights, SL_HEAT_SIGNED, NULL);
        sl_heat_map_show(self->products, products, SL_HEAT_SIGNED, NULL);
    }
    bool is_color = sl_scheduler_get_frame(self->document->scheduler)->info.is_color;
    g_autofree char *text =
        g_strdup_printf(is_color ? _("At %lld, %lld the red products sum to %s.")
                                 : _("At %lld, %lld the products sum to %s."),
                        (long long)around->x, (long long)around->y,
                        sl_number_format_digits(around->sum, SUM_DIGITS).text);
    sl_label_show(self->sum, text);
}

static void show_hint(SlNeighbourhoodView *self, const char *hint)
{
    gtk_widget_set_visible(GTK_WIDGET(self->labelled), FALSE);
    gtk_widget_set_visible(self->maps, FALSE);
    sl_label_show(self->sum, hint);
}

static void show_absence(SlNeighbourhoodView *self, const Question *question)
{
    const SlStep *step =
        sl_recipe_step(question->request.recipe, question->request.view.content.step);
    const char *advice = step->op->hooks.filter->plane_advice;
    g_autofree char *hint =
        g_strjoin(" ", _("No sum can be shown here."), advice ? _(advice) : NULL, NULL);
    show_hint(self, hint);
}

static void update(SlNeighbourhoodView *self);

static void on_read(G_GNUC_UNUSED GObject *source, GAsyncResult *result, void *data)
{
    if (g_cancellable_is_cancelled(g_task_get_cancellable(G_TASK(result))))
        return;
    SlNeighbourhoodView *self = data;
    SlNeighbourhood *around = g_task_propagate_pointer(G_TASK(result), NULL);
    self->is_reading = false;
    if (around)
        show_neighbourhood(self, around);
    else
        show_absence(self, g_task_get_task_data(G_TASK(result)));
    g_clear_pointer(&around, sl_neighbourhood_free);
    if (self->is_outdated)
        update(self);
}

/* One question at a time, and only about a frame that is complete, so that nothing is computed. */
static void update(SlNeighbourhoodView *self)
{
    SlView view = sl_model_get_view(self->document->model);
    SlActivity activity = sl_scheduler_get_activity(self->document->scheduler);
    SlPointerPosition pointer = sl_pointer_get_position(self->document->pointer);
    const SlFrame *frame = sl_scheduler_get_frame(self->document->scheduler);
    self->is_outdated = self->is_reading;
    if (!view.panes.explains ||
        !sl_step_has_kernel(sl_model_get_step(self->document->model, view.content.step)) ||
        self->is_reading || activity.is_pending || activity.is_stopped || !frame)
        return;
    if (!pointer.is_set || frame->error || frame->view.content.plane != SL_PLANE_XY ||
        frame->view.content.show == SL_SHOW_SINOGRAM) {
        show_hint(self, _("Point at the picture to see how that pixel is made."));
        return;
    }
    Question *question = g_new(Question, 1);
    *question = (Question){sl_scheduler_get_request(self->document->scheduler), pointer.at};
    question->request.view = frame->view;
    sl_request_ref(&question->request);
    g_autoptr(GTask) task = g_task_new(NULL, self->cancellable, on_read, self);
    g_task_set_task_data(task, question, free_question);
    self->is_reading = true;
    sl_scheduler_run(self->document->scheduler, task, read_in_worker);
}

void sl_neighbourhood_view_set_document(SlNeighbourhoodView *self, SlDocument *document)
{
    self->document =
        sl_widget_follow(self, document, G_CALLBACK(update), "pointed", "frame-changed", NULL);
}

static void sl_neighbourhood_view_dispose(GObject *object)
{
    sl_cancel_and_clear(&SL_NEIGHBOURHOOD_VIEW(object)->cancellable);
    G_OBJECT_CLASS(sl_neighbourhood_view_parent_class)->dispose(object);
}

static void sl_neighbourhood_view_class_init(SlNeighbourhoodViewClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sl_neighbourhood_view_dispose;
    g_type_ensure(SL_TYPE_HEAT_MAP);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                SL_RESOURCE_PATH "/ui/neighbourhood-view.ui");
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, maps);
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, labelled);
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, values);
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, weights);
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, products);
    gtk_widget_class_bind_template_child(widget_class, SlNeighbourhoodView, sum);
}

static void sl_neighbourhood_view_init(SlNeighbourhoodView *self)
{
    self->cancellable = g_cancellable_new();
    gtk_widget_init_template(GTK_WIDGET(self));
}
