#include "driver/nbody/tipsy_box.h"

#include "driver/nbody/box.h"
#include "io/bodies/body_survey.h"
#include "nbody/units.h"

/* Refuses a file whose time could be a scale factor, and whose bodies fill a unit cube. */
static Status check_unit_cube(World *world, const BodyFile *file)
{
    enum { LEAST_LATTICE = 4 * 4 * 4 };
    double time = file->header.time;
    if (!(time > 0 && time < 1 + NOTABLE_MISMATCH) || file->header.count < LEAST_LATTICE) {
        return OK;
    }
    BodySurvey survey;
    TRY(body_survey_file(world, file, 0, &survey));
    for (int axis = 0; axis < 3; axis++) {
        if (survey.extent[axis] < 0.7 || survey.extent[axis] > 1.1) {
            return OK;
        }
    }
    return bad_input("%s: fills a unit cube at time %g, as a cosmological Tipsy file does; give "
                     "--comoving on, its --box and its cosmology; or --box none for an isolated "
                     "system, or --box 1 for one that is only periodic",
                     file->path, time);
}

static Status scale_to_box(Log *log, const NbodySettings *settings, BodyFile *file)
{
    BodyHeader *header = &file->header;
    if (!(settings->box.parsecs > 0)) {
        return bad_input("%s: a cosmological Tipsy file has a box of 1, so give its real side "
                         "with a unit, such as --box 50Mpc, which means Mpc/h",
                         file->path);
    }
    header->time = isnan(settings->z_start) ? header->time : 1 / (1 + settings->z_start);
    if (!(header->time > 0 && isfinite(header->time))) {
        return bad_input("%s: its time, %g, is no scale factor: give --z-start", file->path,
                         header->time);
    }
    header->redshift = redshift_of(header->time);
    header->units = settings->units < 0 ? UNITS_GADGET : settings->units;
    double box;
    TRY(nbody_length("--box", settings->box, header->units, &box));

    /* A critical density of 1 makes Hubble's constant sqrt(8 pi / 3). */
    double speed = box * expansion_make(header->cosmology, header->units).rate / sqrt(8 * M_PI / 3);
    double constant = isnan(settings->constant) ? UNITS[header->units].gravity : settings->constant;
    body_file_rescale(file,
                      (Scales){box, speed * sqrt(header->time), speed * speed * box / constant});
    log_note(log, "%s: taking it for a cosmological Tipsy file, with a box of 1 and a = %g",
             file->path, header->time);
    return OK;
}

Status tipsy_box_scale(World *world, const NbodySettings *settings, BodyFile *file)
{
    if (file->format != &TIPSY_FORMAT || box_is_open(settings)) {
        return OK;
    }
    if (box_asks_for_expansion(settings)) {
        return scale_to_box(&world->log, settings, file);
    }
    bool is_static = box_asks_for_period(settings) &&
                     (settings->comoving == COMOVING_OFF ||
                      (settings->box.value == 1 && !(settings->box.parsecs > 0)));
    return is_static ? OK : check_unit_cube(world, file);
}
