/* The back ends and the cache. One thread creates, uses and frees an engine. */
#pragma once

#include "core/data/base.h"

typedef enum {
    SL_BACKEND_AUTO, /* CUDA where it works, else the CPU, saying why */
    SL_BACKEND_CPU,
    SL_BACKEND_CUDA, /* CUDA or an error */
} SlBackend;

/* All zero gives the defaults. */
typedef struct {
    SlBackend backend;
    int device;    /* the GPU's number */
    int threads;   /* on the CPU; 0 for one per core */
    size_t memory; /* bytes that images and scratch may take on the back end; 0 for most of it */
} SlEngineOptions;

typedef struct {
    bool is_cuda;
    int index;        /* the GPU's number */
    int threads;      /* on the CPU */
    char name[128];   /* the GPU's or the processor's */
    char reason[256]; /* why this is the CPU though CUDA was not ruled out; else empty */
    size_t memory_total, memory_used;
} SlDeviceStatus;

typedef struct SlEngine SlEngine;

/* Fails only when CUDA is demanded and absent. */
SlEngine *sl_engine_new(const SlEngineOptions *options, GError **error);
void sl_engine_free(SlEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlEngine, sl_engine_free)

#define SL_ALL_COLUMNS "*"

/* The columns that later plans compute though they are costly: an interned text with their names,
 * SL_ALL_COLUMNS, or NULL. Returns those that it replaces. */
const char *sl_engine_want_columns(SlEngine *engine, const char *names);

/* Frees every result and table that the engine keeps, for when their input has been closed. */
void sl_engine_forget(SlEngine *engine);

SlDeviceStatus sl_engine_status(const SlEngine *engine);

/* An array of SlDeviceStatus: the CPU, with the reason if no GPU is usable, then each GPU. */
GArray *sl_list_devices(void);

/* Reads "auto", "cpu" or "cuda". */
bool sl_backend_parse(const char *text, SlBackend *backend, GError **error);

/* How long work reports and is stopped. Any member may be NULL. */
typedef struct {
    /* Polled often, from any of the CPU's threads, with the step at work. */
    bool (*is_cancelled)(void *data, int step);
    /* On the engine's thread. `fraction` is of that step, or of the whole job in an export. */
    void (*progress)(void *data, int step, double fraction);
    /* Between the slabs of an export, when the engine is free to render a frame. */
    void (*pause)(void *data);
    void *data;
} SlMonitor;
