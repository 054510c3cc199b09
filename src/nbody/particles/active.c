/* The store's calls for active.h. */
#include "nbody/particles/layout.h"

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

static Status find_centres(ParticleStore *store, StepCriterion *criterion)
{
    Centres *centres = &store->levels.centres;
    TRY(centres->list ? OK : centres_create(store->memory, store->masses.most_centres, centres));
    TRY_COMPUTE(store->runtime->compute, "levels",
                store->layout->survey(store, criterion, centres->found.on_device));
    return centres_share(centres, &criterion->centres);
}

Status store_survey(ParticleStore *store, const StepCriterion *criterion, Demands *demands)
{
    Counters *counts = &store->levels.counts;
    TRY(store_need_device(store));
    memory_reserve_about(store->memory, (double)own_count(store), 1,
                         &store->levels.of_depth[store->levels.depth].bins);
    TRY(memory_check(store->memory));
    *demands = (Demands){.criterion = *criterion};
    TRY(criterion->least_centre < INFINITY ? find_centres(store, &demands->criterion) : OK);
    TRY_COMPUTE(store->runtime->compute, "levels",
                store->layout->survey(store, &demands->criterion, NULL));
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
