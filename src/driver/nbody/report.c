#include "driver/nbody/report.h"

#include "nbody/units.h"

#include <inttypes.h>

void nbody_introduce(const Nbody *nbody)
{
    Log *log = &nbody->world->log;
    const BodyHeader *header = &nbody->header;
    Gravity gravity = nbody->gravity;
    log_note(log,
             "%" PRId64 " bod%s, %s units with G = %g; %s gravity in %s precision, softening %s",
             header->count, header->count == 1 ? "y" : "ies", UNITS_NAMES[header->units],
             gravity.constant, GRAVITY_NAMES[nbody->settings->gravity],
             precision_name(gravity.precision), body_header_describe_softening(header).text);
    if (gravity.eta > 0) {
        log_note(log, "Hermite block steps, with eta %g", gravity.eta);
    }
    if (gravity.box > 0) {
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
    TRY(now.ahead > 0 ? OK : system_checksum(&nbody->system, checksum));
    snprintf(line, bytes, "Reached %s in %" PRId64 " steps; energy error %.2g; snapshots: %" PRId64,
             schedule_describe(&output->schedule, now.time, 6).text, moment_steps(now),
             diagnostics_energy_error(measures), output->written.snapshots);
    TRY(json_merge(summary, json_pack("{sI so sI sf}", "bodies", (json_int_t)nbody->header.count,
                                      "mass", json_measure(nbody->system.total_mass), "steps",
                                      (json_int_t)moment_steps(now), "time", now.time)));
    TRY(json_merge(summary, json_pack("{ss}", "gravity", GRAVITY_NAMES[nbody->settings->gravity])));
    TRY(system_report(&nbody->system, summary));
    TRY(nbody->header.is_comoving
            ? json_merge(summary, json_pack("{sf}", "redshift", redshift_of(now.time)))
            : OK);
    if (nbody->system.hermite) {
        HermiteCounts counts = hermite_counts(nbody->system.hermite);
        TRY(json_merge(summary, json_pack("{sI sI}", "block_steps", (json_int_t)counts.block_steps,
                                          "body_steps", (json_int_t)counts.body_steps)));
    }
    ForceErrors worst = output->written.force_errors;
    if (worst.sample > 0) {
        TRY(json_merge(summary, json_pack("{s{sf sf si}}", "force_error", "median", worst.median,
                                          "p99", worst.p99, "sample", worst.sample)));
    }
    return diagnostics_report(measures, summary);
}
