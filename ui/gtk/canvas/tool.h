/* Something on the canvas that the mouse and the keys act on. A canvas has a list of tools. Each is
 * offered input before those after it and is drawn over them; what none takes pans the picture or
 * chooses an object. Tools are called only while there is a picture, except as noted. */
#pragma once

#include "ui/gtk/canvas/stage.h"

/* How near the mouse must come to take hold, in the widget's units. */
#define SL_HANDLE_REACH 18
#define SL_LINE_REACH 9

typedef enum {
    SL_TOOL_KEY_MOVE,    /* the arrows have moved the pointer */
    SL_TOOL_KEY_CLICK,   /* Space */
    SL_TOOL_KEY_CONFIRM, /* Enter */
    SL_TOOL_KEY_START,   /* Home */
    SL_TOOL_KEY_END,
    SL_TOOL_KEY_DELETE,
    SL_TOOL_KEY_LEFT, /* with Ctrl */
    SL_TOOL_KEY_RIGHT,
} SlToolKey;

typedef struct SlTool SlTool;

/* The mouse's positions are in the widget. */
typedef struct {
    bool is_for_volumes; /* it works while a whole volume is shown, and the others on slices */
    /* The name of the cursor if a press here is for this tool; else NULL. */
    const char *(*cursor_at)(SlTool *tool, SlPoint position);
    /* False makes the press an ordinary click. */
    bool (*press)(SlTool *tool, SlPoint position);

    /* The rest are optional. */
    void (*drag)(SlTool *tool, SlPoint pressed, SlPoint position);
    void (*snapshot)(SlTool *tool, GtkSnapshot *snapshot);
    /* After every press that it took, even if the picture has gone since. */
    void (*release)(SlTool *tool);
    void (*hover)(SlTool *tool, SlPoint position);
    /* `pixel` is the one pointed at, in the image. True if the tool takes the key. */
    bool (*take_key)(SlTool *tool, SlToolKey key, SlPoint pixel);
    /* After the view, the frame or the toolbox has changed, also without a picture. */
    void (*update)(SlTool *tool);
    /* Before g_free(). */
    void (*clear)(SlTool *tool);
} SlToolClass;

/* Each tool's own struct starts with this. */
struct SlTool {
    const SlToolClass *methods;
    SlStage *stage;
};

/* `size` is that of the tool's own struct, whose other members start as 0. */
SlTool *sl_tool_new(const SlToolClass *methods, size_t size, SlStage *stage);
void sl_tool_free(SlTool *tool);

/* Only such tools get input and are drawn. */
bool sl_tool_suits_picture(const SlTool *tool);
