#include "kernels/runtime/plan-cache.h"

#include <stdlib.h>
#include <string.h>

/* Room for both projections of each of 32 ordered subsets, and the FFTs that they share. */
#define MAX_PLANS 96
/* Plans that are not held take at most this share of the budget. */
#define BUDGET_DIVISOR 4

static size_t direction_bytes(const SlPlanKey *key)
{
    return (size_t)key->direction_count * sizeof(SlDirection);
}

static bool has_key(const SlDevicePlan *plan, const SlPlanType *type, const SlPlanKey *key)
{
    return plan->type == type && memcmp(plan->key.sizes, key->sizes, sizeof key->sizes) == 0 &&
           plan->key.direction_count == key->direction_count &&
           (key->direction_count == 0 ||
            memcmp(plan->key.directions, key->directions, direction_bytes(key)) == 0);
}

/* One allocation holds the plan, its copy of the directions and its state. */
static SlDevicePlan *new_plan(const SlPlanType *type, const SlPlanKey *key)
{
    SlDevicePlan *plan = calloc(1, sizeof *plan + direction_bytes(key) + type->state_size);
    if (!plan)
        return NULL;
    plan->type = type;
    plan->key = *key;
    if (key->direction_count > 0)
        plan->key.directions = memcpy(plan + 1, key->directions, direction_bytes(key));
    plan->state = (char *)(plan + 1) + direction_bytes(key);
    return plan;
}

static void free_plan(SlDevicePlan *plan)
{
    if (plan->type->destroy)
        plan->type->destroy(plan);
    for (int i = 0; i < SL_PLAN_TABLES; i++)
        sl_buffer_release(&plan->tables[i]);
    free(plan);
}

static bool has_too_many(const SlDevice *device)
{
    int count = 0;
    size_t idle_bytes = 0;
    for (const SlDevicePlan *plan = device->plans; plan; plan = plan->older, count++)
        for (int i = 0; plan->users == 0 && i < SL_PLAN_TABLES; i++)
            idle_bytes += plan->tables[i].data ? plan->tables[i].bytes : 0;
    return count > MAX_PLANS || idle_bytes > device->memory_budget / BUDGET_DIVISOR;
}

SlStatus sl_plan_acquire(SlDevicePlan **plan, SlDevice *device, const SlPlanType *type,
                         const SlPlanKey *key)
{
    SlDevicePlan **link = &device->plans;
    while (*link && !has_key(*link, type, key))
        link = &(*link)->older;
    SlDevicePlan *found = *link;
    if (found) {
        *link = found->older;
    } else {
        while (has_too_many(device) && sl_plan_drop_oldest(device))
            continue;
        found = new_plan(type, key);
        if (!found)
            return SL_OUT_OF_MEMORY;
        SlStatus status = type->build(device, found);
        if (status != SL_OK) {
            free_plan(found);
            return status;
        }
    }
    found->users++;
    found->older = device->plans;
    *plan = device->plans = found;
    return SL_OK;
}

void sl_plan_release(SlDevicePlan **plan)
{
    if (*plan)
        (*plan)->users--;
    *plan = NULL;
}

bool sl_plan_drop_oldest(SlDevice *device)
{
    SlDevicePlan **oldest = NULL;
    for (SlDevicePlan **link = &device->plans; *link; link = &(*link)->older)
        if ((*link)->users == 0)
            oldest = link;
    if (!oldest)
        return false;
    SlDevicePlan *plan = *oldest;
    *oldest = plan->older;
    free_plan(plan);
    return true;
}

void *sl_host_array_new(size_t count, size_t item_size)
{
    return calloc(count, item_size);
}

void sl_host_array_free(void *variable)
{
    void *array;
    memcpy(&array, variable, sizeof array);
    free(array);
}
