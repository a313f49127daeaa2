/* What is costly to prepare and depends only on sizes and angles: FFT plans, projectors' tables.
 * A device keeps the most recently used ones, and drops them when it runs short of memory. */
#pragma once

#include "kernels/runtime/device.h"

SL_BEGIN_C

#define SL_PLAN_TABLES 6

typedef struct {
    int sizes[6];
    const SlDirection *directions; /* host; may be NULL */
    int direction_count;
} SlPlanKey;

typedef struct {
    size_t state_size;
    /* Fills the state, which starts as zeros, and the tables from the plan's key alone. */
    SlStatus (*build)(SlDevice *device, SlDevicePlan *plan);
    /* May be NULL. Also called after a failed build. */
    void (*destroy)(SlDevicePlan *plan);
} SlPlanType;

struct SlDevicePlan {
    const SlPlanType *type;
    SlPlanKey key;
    void *state; /* host */
    SlBuffer tables[SL_PLAN_TABLES];
    int users;
    SlDevicePlan *older;
};

/* Finds or builds a plan, which stays until it is released. */
SlStatus sl_plan_acquire(SlDevicePlan **plan, SlDevice *device, const SlPlanType *type,
                         const SlPlanKey *key);
void sl_plan_release(SlDevicePlan **plan);

/* A plan that is released when it goes out of scope: `SL_HELD_PLAN plan = NULL;`. */
#define SL_HELD_PLAN __attribute__((cleanup(sl_plan_release))) SlDevicePlan *

/* Drops the least recently used plan that is not held, or returns false. */
bool sl_plan_drop_oldest(SlDevice *device);

/* Zeros, or NULL. `SL_HOST_ARRAY(int) starts = sl_host_array_new(...);` frees them at the end of
 * the scope. */
void *sl_host_array_new(size_t count, size_t item_size);
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it takes a type */
#define SL_HOST_ARRAY(Type) __attribute__((cleanup(sl_host_array_free))) Type *
void sl_host_array_free(void *variable);

SL_END_C
