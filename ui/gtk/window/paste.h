/* Opens what is pasted or dropped. */
#pragma once

#include "ui/gtk/widgets/widgets.h"

/* A file, or a picture, which is first written into sl_pictures_folder(). */
void sl_paste(GdkClipboard *clipboard, SlDocument *document);

/* `value` holds a GdkFileList. False if it names nothing on this computer. */
bool sl_open_file_list(SlDocument *document, const GValue *value);
