#include "ui/gtk/document/pointer.h"

#include "ui/gtk/document/signals.h"

struct _SlPointer {
    GObject parent_instance;
    SlScheduler *scheduler;
    SlPointerPosition position;
    SlProbe probe;
    bool is_picking;
    int64_t picked_x, picked_y;
};

G_DEFINE_FINAL_TYPE(SlPointer, sl_pointer, G_TYPE_OBJECT)

SlPointerPosition sl_pointer_get_position(SlPointer *self)
{
    return self->position;
}

void sl_pointer_move(SlPointer *self, SlPointerPosition position)
{
    self->position = position;
    g_signal_emit_by_name(self, "pointed");
}

/* The pointer may move on before the worker answers a click, and the newest probe would win. */
void sl_pointer_probe(SlPointer *self, int64_t x, int64_t y)
{
    if (!self->is_picking)
        sl_scheduler_probe(self->scheduler, x, y);
}

SlProbe sl_pointer_get_probe(SlPointer *self)
{
    return self->probe;
}

void sl_pointer_pick(SlPointer *self, int64_t x, int64_t y)
{
    self->is_picking = true;
    self->picked_x = x;
    self->picked_y = y;
    sl_scheduler_probe(self->scheduler, x, y);
}

static void on_probe_answered(SlPointer *self, const SlProbe *probe)
{
    self->probe = *probe;
    if (self->is_picking && probe->x == self->picked_x && probe->y == self->picked_y) {
        self->is_picking = false;
        g_signal_emit_by_name(self, "picked", probe);
    }
    g_signal_emit_by_name(self, "probed");
}

/* The worker answers no probe while it iterates, and the last one read another picture. */
static void on_frame_changed(SlPointer *self)
{
    if (sl_scheduler_get_frame(self->scheduler)->is_partial)
        self->probe.count = 0;
}

static void on_input_changed(SlPointer *self)
{
    self->position.is_set = false;
}

static void on_worker_replaced(SlPointer *self)
{
    self->is_picking = false;
}

static void sl_pointer_finalize(GObject *object)
{
    g_object_unref(SL_POINTER(object)->scheduler);
    G_OBJECT_CLASS(sl_pointer_parent_class)->finalize(object);
}

static void sl_pointer_class_init(SlPointerClass *class)
{
    G_OBJECT_CLASS(class)->finalize = sl_pointer_finalize;
    sl_signal_add(class, "pointed", 0, G_TYPE_NONE);
    sl_signal_add(class, "probed", 0, G_TYPE_NONE);
    sl_signal_add(class, "picked", 1, G_TYPE_POINTER);
}

static void sl_pointer_init(G_GNUC_UNUSED SlPointer *self)
{
}

SlPointer *sl_pointer_new(SlModel *model, SlScheduler *scheduler)
{
    SlPointer *self = g_object_new(SL_TYPE_POINTER, NULL);
    self->scheduler = g_object_ref(scheduler);
    sl_signal_listen(self, model, "input-changed", G_CALLBACK(on_input_changed));
    sl_signal_listen(self, scheduler, "frame-changed", G_CALLBACK(on_frame_changed));
    sl_signal_listen(self, scheduler, "probe-answered", G_CALLBACK(on_probe_answered));
    sl_signal_listen(self, scheduler, "worker-replaced", G_CALLBACK(on_worker_replaced));
    return self;
}
