/* diagnostics.csv: what a run should conserve, and how well it does. */
#pragma once

#include "nbody/system.h"

typedef struct {
    Path path;
    FILE *file; /* on rank 0 */
    int64_t rows;
    double initial[INVARIANT_COUNT];
    double latest[INVARIANT_COUNT];
    double worst_error;
} Diagnostics;

/* Collective. Measures the system and adds a row. Start with a zeroed Diagnostics. Warns, once,
 * when the energy error passes 1%. */
Status diagnostics_record(Diagnostics *diagnostics, System *system, const char *folder,
                          int64_t step, double time, double dt);
void diagnostics_close(Diagnostics *diagnostics);

/* |E - E0| / |E0| of the latest row. Where E0 is nearly zero, it is relative to K0 + |W0|. */
double diagnostics_energy_error(const Diagnostics *diagnostics);

/* Adds `energy_error`, `max_energy_error`, `initial` and `final`. */
Status diagnostics_report(const Diagnostics *diagnostics, json_t *summary);
