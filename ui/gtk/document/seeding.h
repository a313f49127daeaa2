/* The user's commands on the seeds of a mixture. `index` is a step that takes them. */
#pragma once

#include "ui/gtk/document/document.h"

/* The number of the seed at this mean, or of a new one. */
int sl_document_find_seed(SlDocument *self, int index, const double *mean, int channels);

/* A further seed may bring a further class. */
void sl_document_set_seed(SlDocument *self, int index, int seed, const double *mean, int channels);

/* Adds a seed with the values about this pixel of the slice in view, once they have been read. */
void sl_document_seed_at(SlDocument *self, int index, SlPoint pixel);
