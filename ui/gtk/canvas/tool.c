#include "ui/gtk/canvas/tool.h"

SlTool *sl_tool_new(const SlToolClass *methods, size_t size, SlStage *stage)
{
    SlTool *tool = g_malloc0(size);
    *tool = (SlTool){methods, stage};
    return tool;
}

void sl_tool_free(SlTool *tool)
{
    if (tool->methods->clear)
        tool->methods->clear(tool);
    g_free(tool);
}
