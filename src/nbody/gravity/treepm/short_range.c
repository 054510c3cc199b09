#include "nbody/gravity/treepm/short_range.h"

#include "kernels/treepm/cells_math.h"
#include "kernels/treepm/table.h"

static Status compute(const ShortRangeForce *short_range, GroupChoice choice, Range slots)
{
    static const char *const NAMES[] = {[GROUPS_ALL] = "cells",
                                        [GROUPS_INTERIOR] = "interior cells",
                                        [GROUPS_BOUNDARY] = "boundary cells"};
    const ColumnDomain *domain = short_range->cells->domain;
    Runtime *runtime = domain->sorted->runtime;
    ShortRange job = {.law = short_range->law,
                      .cells = short_range->cells->map,
                      .slots = slots,
                      .choice = choice,
                      .with_potential = short_range->with_potential,
                      .forces = domain->sorted->forces.data,
                      .pulls = domain->sorted->short_range_pulls,
                      .costs = columns_costs(domain),
                      .work = columns_work(domain)};
    if (slots.count > 0) {
        TRY_COMPUTE(runtime->compute, NAMES[choice],
                    treepm_kernels(runtime->device).short_range(runtime->compute, &job));
    }
    return OK;
}

/* The slots whose interior groups make the first piece: about half, if there are any ghosts. */
static Range early_slots(const ShortRangeForce *short_range)
{
    const HeldCells *cells = short_range->cells;
    return (Range){0, cells->cells.receives.items > 0 ? group_slot_count(&cells->map) / 2 : 0};
}

static Range late_slots(const ShortRangeForce *short_range)
{
    int64_t first = early_slots(short_range).count;
    return (Range){first, group_slot_count(&short_range->cells->map) - first};
}

Status short_range_begin(ShortRangeForce *short_range)
{
    return compute(short_range, GROUPS_INTERIOR, early_slots(short_range));
}

Status short_range_continue(void *context)
{
    ShortRangeForce *short_range = context;
    if (short_range->queued == short_range->pieces) {
        return OK;
    }
    int piece = short_range->queued++;
    TRY(piece == 0 ? compute(short_range, GROUPS_BOUNDARY, early_slots(short_range)) : OK);
    return compute(short_range, GROUPS_ALL,
                   range_part(late_slots(short_range), short_range->pieces, piece));
}

Status short_range_finish(ShortRangeForce *short_range)
{
    while (short_range->queued < short_range->pieces) {
        TRY(short_range_continue(short_range));
    }
    return OK;
}
