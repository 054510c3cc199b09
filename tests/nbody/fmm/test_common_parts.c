/* Common parts take dozens of ranks under the usual rule, so this loosens it. Run it with --device
 * check on a few ranks. For each rule it prints a run's checksum, and its last step's numbers of
 * common parts and of others. */
#include "nbody/gravity/fmm/solver.h"
#include "nbody/models/models.h"
#include "nbody/system.h"
#include "ranks.h"

#include <inttypes.h>

static Status run_with(Runtime *runtime, CommonRule rule, System *system)
{
    World *world = runtime->world;
    Model model = {.kind = MODEL_PLUMMER, .count = 4000, .seed = 3};
    Gravity gravity = {&FMM_SOLVER, .constant = 1, .softening = 0.01, .accuracy = 0.01};
    TRY(system_create(runtime, (SystemSpec){model.count, gravity, &LEAPFROG_INTEGRATOR, 0, 0},
                      system));
    model_make(model, 1, &system->particles.host);
    TRY(system_start(system));
    LetExchange *let = &((Fmm *)system->solver_state)->let;
    let->rule = rule;
    for (int step = 0; step < 2; step++) {
        TRY(system_step(system, (Step){.dt = 0.1}, false));
    }

    uint64_t checksum;
    TRY(store_checksum(&system->particles, &checksum));
    int64_t totals[] = {(int64_t)checksum,
                        let->common_offsets[world->rank + 1] > let->common_offsets[world->rank],
                        let->plan.sends.count};
    TRY(world_reduce(world, totals, COUNT_OF(totals), REDUCE_SUM));
    if (world->rank == 0) {
        printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", totals[0], totals[1], totals[2]);
    }
    return OK;
}

static Status test(Runtime *runtime)
{
    const CommonRule rules[] = {USUAL_COMMON_RULE,
                                {0, INT32_MAX, INT32_MAX}, /* for every peer */
                                {1, 95, INT32_MAX},        /* for some */
                                {0, INT32_MAX, 1}};        /* but they are too large */
    for (int r = 0; r < COUNT_OF(rules); r++) {
        System system = {0};
        Status status = runtime_drain(runtime, run_with(runtime, rules[r], &system));
        system_destroy(&system);
        TRY(status);
    }
    return OK;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
