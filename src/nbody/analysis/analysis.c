#include "nbody/analysis/analysis.h"

#include <stdlib.h>

static Status measure_energy(System *system, Findings *findings)
{
    return system_measure(system, findings->invariants);
}

static bool has_mesh(Gravity gravity)
{
    return gravity.solver->measure_power != NULL;
}

/* Forces that are found again come out the same. */
static Status measure_power(System *system, Findings *findings)
{
    TRY(system->particles.sorted.has_points ? OK
                                            : system_find_forces(system, system->has_potential));
    TRY(system->gravity.solver->measure_power(system->solver_state, &findings->power));
    return system_find_forces(system, system->has_potential);
}

static const Analysis ENERGY_ANALYSIS = {AT_DIAGNOSTICS, NULL, measure_energy, NULL};
static const Analysis POWER_ANALYSIS = {AT_SNAPSHOTS, has_mesh, measure_power, NULL};

static const Analysis *const ANALYSES[] = {&ENERGY_ANALYSIS, &POWER_ANALYSIS,
                                           &FORCE_CHECK_ANALYSIS};

static bool is_due(const Analysis *analysis, Gravity gravity, Occasion occasion)
{
    return analysis->occasion == occasion && (!analysis->applies || analysis->applies(gravity));
}

Status analyses_run(System *system, Occasion occasion, Findings *findings)
{
    *findings = (Findings){0};
    for (int a = 0; a < COUNT_OF(ANALYSES); a++) {
        TRY(is_due(ANALYSES[a], system->gravity, occasion) ? ANALYSES[a]->measure(system, findings)
                                                           : OK);
    }
    return OK;
}

void findings_free(Findings *findings)
{
    free(findings->power.rows);
}

void analyses_count_memory(Memory *memory, Gravity gravity, Slabs slabs, Occasion occasion)
{
    for (int a = 0; a < COUNT_OF(ANALYSES); a++) {
        if (ANALYSES[a]->count_memory && is_due(ANALYSES[a], gravity, occasion)) {
            Memory stage = memory_counter(memory->ranks);
            ANALYSES[a]->count_memory(&stage, slabs);
            memory_count_stage(memory, &stage);
        }
    }
}
