/* Each level has arrays of its own, with copies of the fast bodies of the level above.
 * No level's forces outlast a descent, so all take the first level's arrays for those. */
#include "nbody/particles/array_levels.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

enum { STATE_VALUES = 7, FORCE_VALUES = 4 };

static void reserve_marks(Memory *memory, double count, Levels *levels)
{
    memory_reserve(memory, count + 1, sizeof(uint32_t), &levels->marks);
    memory_reserve(memory, (double)scan_scratch_bytes((int64_t)count + 1), 1, &levels->scratch);
}

/* A level seldom has over two thirds of the bodies of the last, and the next ones far fewer. */
void array_levels_count_memory(Memory *memory, double own)
{
    reserve_marks(memory, own, &(Levels){0});
    memory_reserve(memory, own, (STATE_VALUES + 1) * sizeof(double), &(Buffer){0});
    memory_reserve(memory, memory->ranks > 1 ? own : 0, STATE_VALUES * sizeof(double),
                   &(Buffer){0});
}

ArraysKickDrift array_move(const ParticleStore *store, KickDrift move)
{
    const ParticleArrays *arrays = &store_active(store)->arrays;
    return (ArraysKickDrift){.bodies = store_active_range(store),
                             .kick = move.kick,
                             .drift = move.drift,
                             .field = store->field,
                             .acceleration = arrays->acceleration,
                             .velocity = arrays->velocity,
                             .position = arrays->position};
}

static ArraysDemand demand_job(const ParticleStore *store, const StepCriterion *criterion,
                               KickDrift move)
{
    const Level *level = store_active(store);
    return (ArraysDemand){.move = array_move(store, move),
                          .criterion = *criterion,
                          .softenings = level->softenings,
                          .potential = level->arrays.potential,
                          .mass = level->arrays.mass,
                          .counts = store->levels.counts.on_device,
                          .bins = level->bins.data};
}

Status array_survey(ParticleStore *store, const StepCriterion *criterion, int64_t *centres)
{
    ArraysDemand job = demand_job(store, criterion, (KickDrift){0});
    job.lists_centres = centres != NULL;
    job.counts = centres ? centres : job.counts;
    return particle_kernels(store->runtime->device).arrays_survey(store->runtime->compute, &job);
}

static Status need_marks(ParticleStore *store)
{
    reserve_marks(store->memory, (double)store_active_range(store).count, &store->levels);
    return memory_check(store->memory);
}

static Status list_marked(ParticleStore *store, int64_t marked, Buffer *places)
{
    Stream *compute = store->runtime->compute;
    ParticleKernels kernels = particle_kernels(store->runtime->device);
    memory_reserve_about(store->memory, (double)marked, sizeof(int64_t), places);
    TRY(memory_check(store->memory));
    int64_t count = store_active_range(store).count;
    Scan scan = {count + 1, store->levels.marks.data, store->levels.scratch.data};
    MarksList list = {count, scan.values, marked, places->data};
    TRY(span_begin(compute, SPAN_COMPUTE, "levels"));
    TRY(kernels.scan(compute, &scan));
    TRY(kernels.marks_list(compute, &list));
    return span_end(compute);
}

Status store_list_by_mass(ParticleStore *store, double least_mass, Buffer *places, int64_t *count)
{
    Runtime *runtime = store->runtime;
    Counters *counts = &store->levels.counts;
    TRY(need_marks(store));
    MassesMark mark = {store_active_range(store).count, store_active(store)->arrays.mass,
                       least_mass, store->levels.marks.data, counts->on_device};
    TRY_COMPUTE(runtime->compute, "levels",
                particle_kernels(runtime->device).masses_mark(runtime->compute, &mark));
    TRY(counters_fetch(counts, runtime->compute, 1));
    *count = counts->own[0];
    return list_marked(store, *count, places);
}

/* From each rank's counts of fast bodies by type. */
static Status plan_level(ParticleStore *store, int64_t (*of_type)[SOFTENING_TYPES], Level *next)
{
    World *world = store->runtime->world;
    Range given = {0};
    memset(next->softenings.end, 0, sizeof next->softenings.end);
    for (int rank = 0; rank < world->size; rank++) {
        int64_t sum = 0;
        for (int type = 0; type < SOFTENING_TYPES; type++) {
            next->softenings.end[type] += sum += of_type[rank][type];
        }
        given.first += rank < world->rank ? sum : 0;
        given.count += rank == world->rank ? sum : 0;
    }
    int64_t *counts;
    TRY(ALLOCATE(counts, world->size));
    for (int rank = 0; rank < world->size; rank++) {
        counts[rank] = range_overlap(given, slabs_elements(next->slabs, rank)).count;
    }
    Status status = all_to_all_plan(world, counts, &next->plan);
    free(counts);
    return status;
}

static StateArrays state_in(const Buffer *buffer, int64_t count)
{
    double *values = buffer->data;
    return (StateArrays){values, values + 3 * count, values + 6 * count};
}

static StateArrays state_of(const Level *level)
{
    return (StateArrays){level->arrays.position, level->arrays.velocity, level->arrays.mass};
}

/* The bodies that this rank gives to a level, before they travel. */
static StateArrays staged(const ParticleStore *store, const Level *level)
{
    return store->slabs.ranks > 1 ? state_in(&store->levels.staging, level->plan.sends.items)
                                  : state_of(level);
}

static Status reserve_level(ParticleStore *store, Level *level)
{
    int64_t count = level->plan.receives.items;
    bool forces_fit = count <= store->host.range.count; /* shorter tiles may give a rank more */
    memory_reserve_about(store->memory, (double)count,
                         (STATE_VALUES + (forces_fit ? 0 : FORCE_VALUES)) * sizeof(double),
                         &level->values);
    if (store->slabs.ranks > 1) {
        memory_reserve_about(store->memory, (double)level->plan.sends.items,
                             STATE_VALUES * sizeof(double), &store->levels.staging);
    }
    TRY(memory_check(store->memory));
    StateArrays state = state_in(&level->values, count);
    level->arrays = (ParticleArrays){
        .position = state.position,
        .velocity = state.velocity,
        .mass = state.mass,
        .acceleration = forces_fit ? store->arrays.acceleration : state.mass + count,
        .potential = forces_fit ? store->arrays.potential : state.mass + 4 * count};
    return OK;
}

/* Between the active level's arrays and the staged bodies of the next. */
static Status pick(ParticleStore *store, const Level *next, bool goes_back)
{
    Runtime *runtime = store->runtime;
    ArraysPick job = {.count = next->plan.sends.items,
                      .places = next->places.data,
                      .all_count = store_active_range(store).count,
                      .all = state_of(store_active(store)),
                      .picked = staged(store, next),
                      .goes_back = goes_back};
    TRY_COMPUTE(runtime->compute, "levels",
                particle_kernels(runtime->device).arrays_pick(runtime->compute, &job));
    return OK;
}

/* Masses do not go back. */
static Status travel(ParticleStore *store, const Level *level, bool goes_back)
{
    Runtime *runtime = store->runtime;
    if (runtime->world->size == 1) {
        return OK;
    }
    AllToAll plan = goes_back ? all_to_all_reversed(&level->plan) : level->plan;
    StateArrays from = goes_back ? state_of(level) : staged(store, level);
    StateArrays to = goes_back ? staged(store, level) : state_of(level);
    AllToAllArray arrays[] = {{&plan, sizeof(double[3]), from.position, to.position},
                              {&plan, sizeof(double[3]), from.velocity, to.velocity},
                              {&plan, sizeof(double), from.mass, to.mass}};
    return all_to_all_on_devices(runtime->comm, runtime->compute, "active bodies", arrays,
                                 COUNT_OF(arrays) - goes_back, &store->levels.exchange);
}

Status array_descend(ParticleStore *store, Descent descent, Level *next)
{
    Runtime *runtime = store->runtime;
    Counters *counts = &store->levels.counts;
    TRY(need_marks(store));
    ArraysDemand job = demand_job(store, &descent.demands->criterion, descent.move);
    job.fast_bin = descent.fast_bin;
    job.marks = store->levels.marks.data;
    TRY_COMPUTE(runtime->compute, "kick and drift",
                particle_kernels(runtime->device).arrays_split(runtime->compute, &job));
    TRY(list_marked(store, descent.demands->own_from[descent.fast_bin], &next->places));
    TRY(counters_fetch(counts, runtime->compute, SOFTENING_TYPES));

    int64_t(*of_type)[SOFTENING_TYPES];
    TRY(world_all_gather(runtime->world, counts->own, sizeof *of_type, &of_type));
    Status status = plan_level(store, of_type, next);
    free(of_type);
    TRY(status);
    TRY(reserve_level(store, next));
    TRY(pick(store, next, false));
    return travel(store, next, false);
}

Status array_ascend(ParticleStore *store, Level *left)
{
    TRY(travel(store, left, true));
    return pick(store, left, true);
}
