/* Short forms for the signals of the document's parts. */
#pragma once

#include <glib-object.h>

/* A signal with up to two arguments of one type. */
static inline void sl_signal_add(void *class, const char *name, guint arguments, GType type)
{
    g_signal_new(name, G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                 G_TYPE_NONE, arguments, type, type);
}

/* Calls `handler(listener, arguments...)` while the listener lives. Handlers run in the order in
 * which they were connected, so a part is up to date before any widget hears of a change. */
static inline void sl_signal_listen(void *listener, void *emitter, const char *name,
                                    GCallback handler)
{
    g_signal_connect_object(emitter, name, handler, listener, G_CONNECT_SWAPPED);
}
