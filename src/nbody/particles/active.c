/* The store's calls for active.h. */
#include "nbody/particles/layout.h"

#include <stdlib.h>

static void add_up_from_the_top(const int64_t counts[DEMAND_BINS], int64_t all,
                                int64_t from[DEMAND_BINS])
{
    for (int64_t bin = DEMAND_BINS - 1, sum = 0; bin > 0; bin--) {
        from[bin] = sum += counts[bin];
    }
    from[0] = all;
}

static int64_t own_count(const ParticleStore *store)
{
    return store->layout->is_in_input_order ? store_active_range(store).count : store->sorted.count;
}

/* Their order differs with the ranks, but a demand is only the greatest over them. */
static Status gather_centres(ParticleStore *store, StepCriterion *criterion)
{
    Runtime *runtime = store->runtime;
    Counters *counts = &store->levels.counts;
    TRY_COMPUTE(runtime->compute, "levels", store->layout->survey(store, criterion, true));
    TRY(counters_fetch(counts, runtime->compute, CENTRE_COUNTS));
    int64_t(*lists)[CENTRE_COUNTS];
    TRY(world_all_gather(runtime->world, counts->own, sizeof *lists, &lists));
    for (int rank = 0; rank < runtime->world->size; rank++) {
        memcpy(criterion->centre + criterion->centres, lists[rank] + 1,
               (size_t)BYTES_OF(Centre, lists[rank][0]));
        criterion->centres += (int)lists[rank][0];
    }
    free(lists);
    return OK;
}

Status store_survey(ParticleStore *store, const StepCriterion *criterion, Demands *demands)
{
    Counters *counts = &store->levels.counts;
    TRY(store_need_device(store));
    memory_reserve_about(store->memory, (double)own_count(store), 1,
                         &store->levels.of_depth[store->levels.depth].bins);
    TRY(memory_check(store->memory));
    *demands = (Demands){.criterion = *criterion};
    TRY(criterion->least_centre < INFINITY ? gather_centres(store, &demands->criterion) : OK);
    TRY_COMPUTE(store->runtime->compute, "levels",
                store->layout->survey(store, &demands->criterion, false));
    TRY(counters_collect(counts, SURVEY_COUNTS));
    add_up_from_the_top(counts->all, store_active(store)->slabs.elements, demands->from);
    add_up_from_the_top(counts->own, 0, demands->own_from);
    for (int bin = 1; bin < DEMAND_BINS; bin++) {
        const int64_t *in_bin = counts->all + bin;
        bool is_held = in_bin[0] - in_bin[SURVEY_JOINED] + in_bin[SURVEY_OWN] > 0;
        demands->highest = is_held ? bin : demands->highest;
    }
    return OK;
}

Status store_descend(ParticleStore *store, Descent descent)
{
    Levels *levels = &store->levels;
    Level *next = &levels->of_depth[levels->depth + 1];
    next->slabs =
        (Slabs){descent.demands->from[descent.fast_bin], descent.tile, store->slabs.ranks, NULL};
    next->softenings = store_active(store)->softenings;
    store_outdate(store, HOST_HAS_NOTHING);
    TRY(store->layout->descend(store, descent, next));
    levels->depth++;
    levels->changes++;
    return OK;
}

Status store_ascend(ParticleStore *store)
{
    Levels *levels = &store->levels;
    levels->changes++;
    return store->layout->ascend(store, &levels->of_depth[levels->depth--]);
}
