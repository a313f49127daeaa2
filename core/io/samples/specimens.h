/* The generated samples whose objects are there to be counted. */
#pragma once

#include "core/data/source.h"

/* 64 nuclei, of which 30 touch in pairs, and a marker that every fourth one carries. */
SlSource *sl_cells_new(const char *name);

/* A rod in air, of radius 56 about the middle, with 126 round pores that do not touch. */
SlSource *sl_pores_new(const char *name);

/* Classes of skin, from the surface down: epidermis, dermis, fat, and two blood vessels. */
SlSource *sl_skin_new(const char *name);
