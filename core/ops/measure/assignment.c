/* Shortest augmenting paths (Jonker and Volgenant 1987). Staying idle is a further column for each
 * row, which ends every search near where it began. */
#include "core/ops/measure/assignment.h"

#include <math.h>

typedef struct {
    double price, cost; /* the second is that of its row, which is in `holder` */
    int64_t holder;
    /* In the search from the row `search` - 1. */
    int64_t search, from;
    double distance, from_cost;
} Column;

typedef struct {
    const SlChoices *rows;
    Column *columns;
    int64_t first_idle, *assigned;
    double idle_cost;
    SL_LIST(int64_t) reached; /* the first `settled` have their final distances */
    int64_t search, settled;
} Solver;

static void clear_solver(Solver *self)
{
    g_free(self->columns);
    sl_list_free(&self->reached);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Solver, clear_solver)

void sl_choices_offer(SlChoices *choices, int64_t column, double cost)
{
    int place = choices->count;
    if (place == SL_MAX_CHOICES && cost >= choices->costs[--place])
        return;
    for (choices->count = place + 1; place > 0 && choices->costs[place - 1] > cost; place--) {
        choices->columns[place] = choices->columns[place - 1];
        choices->costs[place] = choices->costs[place - 1];
    }
    choices->columns[place] = column;
    choices->costs[place] = cost;
}

/* No path through the row is shorter than `floor`, but for rounding. */
static SlStatus scan_row(Solver *self, int64_t row, double base, double floor)
{
    const SlChoices *choices = &self->rows[row];
    for (int i = 0; i <= choices->count; i++) {
        int64_t index = i < choices->count ? choices->columns[i] : self->first_idle + row;
        double cost = i < choices->count ? choices->costs[i] : self->idle_cost;
        Column *column = &self->columns[index];
        double distance = fmax(base + cost - column->price, floor);
        if (column->search != self->search)
            SL_TRY(SL_LIST_ADD(&self->reached, index));
        else if (distance >= column->distance)
            continue;
        column->search = self->search;
        column->distance = distance;
        column->from = row;
        column->from_cost = cost;
    }
    return SL_OK;
}

/* Among equals a free one is taken, which ends the search. */
static int64_t settle_nearest(Solver *self)
{
    int64_t *open = self->reached.items, best = self->settled;
    for (int64_t i = best + 1; i < self->reached.count; i++) {
        const Column *own = &self->columns[open[i]], *other = &self->columns[open[best]];
        if (own->distance < other->distance ||
            (own->distance == other->distance && own->holder == SL_UNASSIGNED))
            best = i;
    }
    int64_t nearest = open[best];
    open[best] = open[self->settled];
    return open[self->settled++] = nearest;
}

static SlStatus add_row(Solver *self, int64_t row)
{
    self->search = row + 1;
    self->reached.count = self->settled = 0;
    SL_TRY(scan_row(self, row, 0, 0));
    int64_t end = settle_nearest(self);
    for (; self->columns[end].holder != SL_UNASSIGNED; end = settle_nearest(self)) {
        Column held = self->columns[end];
        SL_TRY(
            scan_row(self, held.holder, held.distance - (held.cost - held.price), held.distance));
    }
    for (int64_t i = 0; i < self->settled; i++) {
        Column *column = &self->columns[self->reached.items[i]];
        column->price += column->distance - self->columns[end].distance;
    }
    for (self->assigned[row] = SL_UNASSIGNED; end != SL_UNASSIGNED;) {
        Column *column = &self->columns[end];
        int64_t freed = self->assigned[column->from];
        self->assigned[column->from] = end;
        column->holder = column->from;
        column->cost = column->from_cost;
        end = freed;
    }
    return SL_OK;
}

SlStatus sl_assign(const SlChoices *rows, int64_t row_count, int64_t column_count, double idle_cost,
                   int64_t *assigned)
{
    g_auto(Solver) self = {rows, .first_idle = column_count, .assigned = assigned,
                           .idle_cost = idle_cost};
    SL_TRY(SL_ALLOCATE(self.columns, column_count + row_count));
    for (int64_t i = 0; i < column_count + row_count; i++)
        self.columns[i] = (Column){.holder = SL_UNASSIGNED};
    for (int64_t row = 0; row < row_count; row++)
        SL_TRY(add_row(&self, row));
    for (int64_t row = 0; row < row_count; row++)
        assigned[row] = assigned[row] < column_count ? assigned[row] : SL_UNASSIGNED;
    return SL_OK;
}
