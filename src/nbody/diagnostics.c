#include "nbody/diagnostics.h"

#include "base/quantity.h"
#include "run/folder.h"

#include <inttypes.h>

static const double WORRYING_ERROR = 0.01;

static const char COLUMNS[] = "step,time,kinetic,potential,energy,energy_error,"
                              "momentum_x,momentum_y,momentum_z,"
                              "angular_momentum_x,angular_momentum_y,angular_momentum_z\n";

static double energy(const double invariants[INVARIANT_COUNT])
{
    return invariants[INVARIANT_KINETIC] + invariants[INVARIANT_POTENTIAL];
}

double diagnostics_energy_error(const Diagnostics *diagnostics)
{
    const double *initial = diagnostics->initial;
    double change = fabs(energy(diagnostics->latest) - energy(initial));
    double parts = initial[INVARIANT_KINETIC] - initial[INVARIANT_POTENTIAL];
    double scale = fabs(energy(initial)) > 1e-6 * parts ? fabs(energy(initial)) : parts;
    return scale > 0 ? change / scale : 0;
}

static Status write_row(Diagnostics *diagnostics, const char *folder, int64_t step, double time)
{
    if (!diagnostics->file) {
        TRY(path_format(diagnostics->path, "%s/" DIAGNOSTICS_NAME, folder));
        TRY(path_open_output(diagnostics->path, &diagnostics->file));
        fputs(COLUMNS, diagnostics->file);
    }
    const double *latest = diagnostics->latest;
    double values[] = {time, latest[INVARIANT_KINETIC], latest[INVARIANT_POTENTIAL], energy(latest),
                       diagnostics_energy_error(diagnostics)};
    fprintf(diagnostics->file, "%" PRId64, step);
    for (int k = 0; k < COUNT_OF(values); k++) {
        fprintf(diagnostics->file, ",%s", format_real(values[k]).text);
    }
    for (int k = INVARIANT_MOMENTUM; k < INVARIANT_COUNT; k++) {
        fprintf(diagnostics->file, ",%s", format_real(latest[k]).text);
    }
    fputc('\n', diagnostics->file);
    return fflush(diagnostics->file) == 0 ? OK : path_failure(diagnostics->path, "write");
}

Status diagnostics_record(Diagnostics *diagnostics, System *system, const char *folder,
                          int64_t step, double time, double dt)
{
    World *world = system->runtime->world;
    TRY(system_measure(system, diagnostics->latest));
    if (!isfinite(energy(diagnostics->latest))) {
        return world_agree(world, failure("the energy is not finite at step %" PRId64, step));
    }
    if (diagnostics->rows++ == 0) {
        memcpy(diagnostics->initial, diagnostics->latest, sizeof diagnostics->initial);
    }

    double error = diagnostics_energy_error(diagnostics);
    if (error > WORRYING_ERROR && diagnostics->worst_error <= WORRYING_ERROR) {
        log_warning(&world->log,
                    "the energy error is %.2g%% at time %g; try a smaller --dt than %g, or a "
                    "larger --softening",
                    100 * error, time, dt);
    }
    diagnostics->worst_error = fmax(diagnostics->worst_error, error);
    return world_agree(world, world->rank == 0 ? write_row(diagnostics, folder, step, time) : OK);
}

void diagnostics_close(Diagnostics *diagnostics)
{
    if (diagnostics->file) {
        fclose(diagnostics->file); /* each row was flushed, and checked */
    }
}

static json_t *describe(const double invariants[INVARIANT_COUNT])
{
    return json_pack("{sf sf sf}", "kinetic", invariants[INVARIANT_KINETIC], "potential",
                     invariants[INVARIANT_POTENTIAL], "energy", energy(invariants));
}

Status diagnostics_report(const Diagnostics *diagnostics, json_t *summary)
{
    return json_merge(summary, json_pack("{so so so so}", "energy_error",
                                         json_measure(diagnostics_energy_error(diagnostics)),
                                         "max_energy_error", json_measure(diagnostics->worst_error),
                                         "initial", describe(diagnostics->initial), "final",
                                         describe(diagnostics->latest)));
}
