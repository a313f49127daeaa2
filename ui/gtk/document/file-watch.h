#pragma once

#include "ui/gtk/document/document.h"

/* From now on the document gives a notice when a file of its input changes on disk or vanishes, and
 * renders again when a file that a step reads does. What is on screen may come from the cache, so
 * no read need ever show it. */
void sl_document_watch_input(SlDocument *document);
