#include "driver/nbody/report.h"

#include "nbody/integrate/individual.h"
#include "nbody/units.h"

#include <inttypes.h>

void nbody_introduce(const Nbody *nbody)
{
    Log *log = &nbody->world->log;
    const BodyHeader *header = &nbody->header;
    Gravity gravity = nbody->spec.gravity;
    log_note(log,
             "%" PRId64 " bod%s, %s units with G = %g; %s gravity in %s precision, softening %s",
             header->count, header->count == 1 ? "y" : "ies", UNITS_NAMES[header->units],
             gravity.constant, GRAVITY_NAMES[nbody->settings->gravity],
             precision_name(gravity.precision), body_header_describe_softening(header).text);
    if (integrator_is_adaptive(nbody->spec.integrator)) {
        log_note(log, "%s steps, with eta %g", nbody->spec.integrator->title, nbody->spec.eta);
    }
    if (gravity.external.count > 0) {
        log_note(log, "In an external field: %s", nbody->settings->external);
    }
    if (gravity_is_periodic(gravity)) {
        log_note(log, "A periodic box of %g, with a mesh of %d", gravity.box, gravity.mesh);
    }
    if (header->is_comoving) {
        log_note(log, "Comoving from z = %g, with Omega_m %g, Omega_Lambda %g and h %g",
                 header->redshift, header->cosmology.omega_matter, header->cosmology.omega_lambda,
                 header->cosmology.hubble);
    }
    if (nbody->lcdm.side) {
        spectrum_introduce(log, &nbody->lcdm.spectrum);
    }
}

void nbody_describe_levels(const Nbody *nbody, char *text, size_t bytes)
{
    LevelReport report =
        nbody->spec.integrator->has_levels ? individual_report(&nbody->system) : (LevelReport){0};
    *text = '\0';
    for (int depth = 0; depth < report.count; depth++) {
        size_t used = strlen(text);
        snprintf(text + used, bytes - used, "%s %" PRId64 " x %.0f",
                 depth ? "," : "; bodies x steps:", report.levels[depth].bodies,
                 report.levels[depth].steps);
    }
}

static Status report_solver(const System *system, json_t *summary)
{
    if (!system->gravity.solver->report) {
        return OK;
    }
    int ranks = system->runtime->world->size;
    SolverReport report = {0};
    TRY(ALLOCATE(report.cuts, ranks + 1));
    system->gravity.solver->report(system->solver_state, &report);
    json_t *cuts = json_array();
    for (int rank = 0; rank <= ranks; rank++) {
        json_array_append_new(cuts, json_real(report.cuts[rank]));
    }
    free(report.cuts);
    TRY(json_merge(summary, json_pack("{so}", "cuts", cuts)));
    for (const Figure *figure = report.figures; figure->name; figure++) {
        json_t *value =
            figure->is_count ? json_integer((json_int_t)figure->value) : json_real(figure->value);
        TRY(json_merge(summary, json_pack("{so}", figure->name, value)));
    }
    return OK;
}

static Tally tally_of(const Nbody *nbody)
{
    return nbody->output.reached_end ? nbody->output.tally : nbody->system.tally;
}

static Status report_steps(const Nbody *nbody, int64_t steps, json_t *summary)
{
    const Integrator *integrator = nbody->spec.integrator;
    if (!integrator_is_adaptive(integrator)) {
        return json_merge(summary,
                          json_pack("{sI}", "body_steps", (json_int_t)steps * nbody->header.count));
    }
    Tally tally = tally_of(nbody);
    TRY(json_merge(summary, json_pack("{sI sI}", integrator->own_steps.summary_name,
                                      (json_int_t)tally.counts[COUNT_OWN_STEPS], "body_steps",
                                      (json_int_t)tally.counts[COUNT_BODY_STEPS])));
    return nbody->spec.massless > 0 && integrator->checks_massless
               ? json_merge(summary,
                            json_pack("{so}", "massless_error", json_measure(tally.massless_error)))
               : OK;
}

Status nbody_report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    Nbody *nbody = self;
    const Output *output = &nbody->output;
    const Measures *measures = &output->diagnostics.measures;
    Moment now = output->schedule.end;
    *checksum = output->checksum;
    if (!output->reached_end) {
        now = (Moment){schedule_time(&output->schedule, nbody->step), nbody->step, 0};
    }
    TRY(now.ahead > 0 ? OK : store_checksum(&nbody->system.particles, checksum));
    snprintf(line, bytes, "Reached %s in %" PRId64 " steps",
             schedule_describe(&output->schedule, now.time, 6).text, moment_steps(now));
    if (nbody->system.particles.masses.total > 0) {
        snprintf(line + strlen(line), bytes - strlen(line), "; energy error %.2g",
                 diagnostics_energy_error(measures));
    }
    snprintf(line + strlen(line), bytes - strlen(line), "; snapshots: %" PRId64,
             output->written.snapshots);
    if (nbody->spec.massless > 0 && nbody->spec.integrator->checks_massless) {
        snprintf(line + strlen(line), bytes - strlen(line), "; massless bodies' error %.2g",
                 tally_of(nbody).massless_error);
    }
    TRY(json_merge(summary, json_pack("{sI so sI sf}", "bodies", (json_int_t)nbody->header.count,
                                      "mass", json_measure(nbody->system.particles.masses.total),
                                      "steps", (json_int_t)moment_steps(now), "time", now.time)));
    TRY(json_merge(summary,
                   json_pack("{ss ss}", "gravity", GRAVITY_NAMES[nbody->settings->gravity],
                             "integrator", INTEGRATOR_NAMES[nbody->settings->integrator])));
    TRY(report_solver(&nbody->system, summary));
    TRY(nbody->header.is_comoving
            ? json_merge(summary, json_pack("{sf}", "redshift", redshift_of(now.time)))
            : OK);
    TRY(report_steps(nbody, moment_steps(now), summary));
    ForceErrors worst = output->written.force_errors;
    if (worst.sample > 0) {
        TRY(json_merge(summary, json_pack("{s{sf sf si}}", "force_error", "median", worst.median,
                                          "p99", worst.p99, "sample", worst.sample)));
    }
    return diagnostics_report(measures, summary);
}
