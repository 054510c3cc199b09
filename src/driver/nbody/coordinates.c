#include "driver/nbody/coordinates.h"

#include "driver/nbody/box.h"
#include "driver/nbody/box_fit.h"
#include "driver/nbody/comoving.h"
#include "nbody/units.h"

static void convert(Log *log, const char *target, Scales scales, BodyFile *file)
{
    body_file_rescale(file, scales);
    log_note(log, "%s: converting to %s: lengths times %g, velocities %g, masses %g", file->path,
             target, scales.length, scales.velocity, scales.mass);
}

/* Units without a name leave only their G in a snapshot, so they cannot be converted. */
static Status check_unnamed_units(const NbodySettings *settings, const BodyFile *file)
{
    double own = file->header.gravity;
    double wanted = UNITS[settings->units].gravity;
    return own == 1 || !isnan(settings->constant) || fabs(own / wanted - 1) <= NOTABLE_MISMATCH
               ? OK
               : bad_input("%s: its numbers go with G = %g, and their units have no name to "
                           "convert from, but --units %s has G = %g; leave --units out",
                           file->path, own, UNITS_NAMES[settings->units], wanted);
}

/* Other formats convert to --units as they are read. G follows, so that the orbits stay the same.
 */
static Status convert_own_units(Log *log, const NbodySettings *settings, BodyFile *file)
{
    BodyHeader *header = &file->header;
    int wanted = settings->units;
    bool is_own = file->format == &SNAPSHOT_FORMAT || file->format == &CHECKPOINT_FORMAT;
    if (!is_own || wanted <= UNITS_NBODY || wanted == header->units) {
        return OK;
    }
    if (header->units == UNITS_NBODY) {
        return check_unnamed_units(settings, file);
    }
    const Units *from = &UNITS[header->units];
    const Units *to = &UNITS[wanted];
    Scales scales = {from->length_cm / to->length_cm,
                     from->velocity_cm_per_s / to->velocity_cm_per_s, from->mass_g / to->mass_g};
    convert(log, "--units", scales, file);
    header->units = wanted;
    header->gravity *= scales_of_gravity(scales);
    header->time *= header->is_comoving ? 1 : scales.length / scales.velocity;
    return OK;
}

/* The bodies' density over the universe's; NaN without a box or a cosmology. */
static Status find_density(World *world, const NbodySettings *settings, const BodyFile *file,
                           Cosmology cosmology, double *ratio)
{
    *ratio = NAN;
    if (file->header.box <= 0 || isnan(cosmology.omega_matter)) {
        return OK;
    }
    int units = nbody_units(settings, &file->header);
    BodySurvey survey;
    TRY(body_survey_file(world, file, 0, &survey));
    *ratio = survey.mass / expansion_mass(expansion_make(cosmology, units), UNITS[units].gravity,
                                          file->header.box);
    return OK;
}

/* SWIFT also starts from GADGET's initial conditions under a header of its own, and its parameters
 * then remove the factors. Only the density, which goes as the square of h, shows such a file. */
static Status look_for_gadgets_factors(World *world, const NbodySettings *settings,
                                       Cosmology cosmology, BodyFile *file)
{
    double ratio;
    TRY(find_density(world, settings, file, cosmology, &ratio));
    double without_h = ratio / (cosmology.hubble * cosmology.hubble);
    if (fabs(ratio - 1) <= NOTABLE_MISMATCH && fabs(without_h - 1) > NOTABLE_MISMATCH) {
        log_note(&world->log, "%s: by its density, it has GADGET's factors of h and a already",
                 file->path);
        file->caveats.lacks_factors = false;
    }
    return OK;
}

static Status add_gadgets_factors(World *world, const NbodySettings *settings, BodyFile *file)
{
    Cosmology cosmology;
    double a;
    TRY(comoving_cosmology(settings, &file->header, &cosmology));
    TRY(comoving_start(settings, &file->header, &a));
    TRY(look_for_gadgets_factors(world, settings, cosmology, file));
    if (file->caveats.lacks_factors) {
        Scales scales = {cosmology.hubble, 1 / sqrt(a), cosmology.hubble};
        convert(&world->log, "GADGET's factors of h and a", scales, file);
    }
    return OK;
}

/* A comoving run checks its density later. Any other has only this chance to learn from it. */
static Status check_assumptions(World *world, const NbodySettings *settings, BodyFile *file)
{
    Cosmology cosmology = file->header.cosmology;
    if (file->caveats.lacks_factors) {
        return look_for_gadgets_factors(world, settings, cosmology, file);
    }
    double ratio = NAN;
    if (file->caveats.states_no_units && settings->units < 0) {
        TRY(find_density(world, settings, file, cosmology, &ratio));
    }
    return box_fit_other_units(ratio) ? bad_input("%s: states no units, and its density fits %s",
                                                  file->path, box_fit_other_units(ratio))
                                      : OK;
}

/* Velocities become the peculiar ones, without the Hubble flow. A scale factor is no time, so the
 * clock starts anew. */
static void make_physical(Log *log, BodyFile *file)
{
    BodyHeader *header = &file->header;
    double a = header->time;
    double h = header->cosmology.hubble;
    if (file->caveats.lacks_factors) {
        convert(log, "physical values", (Scales){a, 1, 1}, file);
    } else if (isnan(h)) {
        convert(log, "physical values over h, which it lacks", (Scales){a, sqrt(a), 1}, file);
    } else {
        convert(log, "physical values", (Scales){a / h, sqrt(a), 1 / h}, file);
    }
    header->time = header->redshift = 0;
    header->is_comoving = false;
    header->cosmology = body_header_blank().cosmology;
}

Status coordinates_convert(World *world, const NbodySettings *settings, BodyFile *file)
{
    const BodyHeader *header = &file->header;
    TRY(convert_own_units(&world->log, settings, file));
    if (box_is_comoving(settings, header)) {
        return file->caveats.lacks_factors ? add_gadgets_factors(world, settings, file) : OK;
    }
    TRY(body_header_seems_comoving(header) ? check_assumptions(world, settings, file) : OK);
    if (body_header_is_surely_comoving(header)) {
        make_physical(&world->log, file);
    } else if (header->redshift > 0 && settings->comoving != COMOVING_OFF) {
        return bad_input("%s: has a redshift of %g, but its time, %g, is not that scale factor; if "
                         "its numbers are physical, give --comoving off",
                         file->path, header->redshift, header->time);
    }
    return OK;
}
