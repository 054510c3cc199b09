#include "driver/nbody/comoving.h"

#include "driver/nbody/background.h"
#include "nbody/units.h"

#include <math.h>

static Status check_redshift(const char *option, double redshift)
{
    return redshift <= -1 || redshift > 1e6
               ? bad_input("%s: %g is not a redshift above -1 and up to 1e6", option, redshift)
               : OK;
}

/* A run file may bring a z-start that was meant for another input. */
static Status given_start(const NbodySettings *settings, const BodyHeader *header, double *a)
{
    TRY(check_redshift("--z-start", settings->z_start));
    if (body_header_seems_comoving(header) && body_header_has_scale_factor(header) &&
        fabs((1 + settings->z_start) / (1 + header->redshift) - 1) > NOTABLE_MISMATCH) {
        return bad_input("z-start is %g, but %s is at redshift %g; give --z-start %.10g, or take "
                         "z-start out of the run file",
                         settings->z_start, settings->input, header->redshift, header->redshift);
    }
    *a = header->is_comoving ? header->time : 1 / (1 + settings->z_start);
    return OK;
}

/* Some makers of initial conditions leave the time at 0. */
Status comoving_start(const NbodySettings *settings, const BodyHeader *header, double *a)
{
    *a = header->time == 0 ? 1 / (1 + header->redshift) : header->time;
    if (!isnan(settings->z_start)) {
        return given_start(settings, header, a);
    }
    if (body_header_has_scale_factor(header) || (header->redshift > 0 && header->time == 0)) {
        return OK;
    }
    return header->redshift > 0
               ? bad_input("%s: its time, %g, is not the scale factor of its redshift, %g; give "
                           "--z-start, or --comoving off if its numbers are physical",
                           settings->input, header->time, header->redshift)
               : bad_input("the run is comoving, but the input states no redshift: give --z-start");
}

static Status resolve_start(const NbodySettings *settings, BodyHeader *header)
{
    TRY(check_redshift("--z-end", settings->z_end));
    for (int z = 0; z < settings->snapshot_z.count; z++) {
        TRY(check_redshift("--snapshot-z", settings->snapshot_z.values[z]));
    }
    double a;
    TRY(comoving_start(settings, header, &a));
    header->time = a;
    header->redshift = redshift_of(a);
    return settings->z_end > header->redshift + 1e-9
               ? bad_input("--z-end %g is before the start, at redshift %g", settings->z_end,
                           header->redshift)
               : OK;
}

Status comoving_cosmology(const NbodySettings *settings, const BodyHeader *header,
                          Cosmology *cosmology)
{
    Cosmology given = settings->cosmology;
    Cosmology stated = header->cosmology;
    *cosmology = (Cosmology){or_else(given.omega_matter, stated.omega_matter),
                             or_else(given.omega_lambda, stated.omega_lambda),
                             or_else(given.hubble, stated.hubble)};
    const char *lacks[] = {isnan(cosmology->omega_matter) ? " --omega-m" : "",
                           isnan(cosmology->omega_lambda) ? " --omega-lambda" : "",
                           isnan(cosmology->hubble) ? " --hubble" : ""};
    if (*lacks[0] || *lacks[1] || *lacks[2]) {
        return bad_input("the run is comoving, but the input lacks a cosmology: give%s%s%s",
                         lacks[0], lacks[1], lacks[2]);
    }
    if (cosmology->hubble > 10) {
        return bad_input("--hubble %g: is in units of 100 km/s/Mpc, such as 0.7",
                         cosmology->hubble);
    }
    if (nbody_units(settings, header) == UNITS_NBODY) {
        return bad_input("a comoving run needs physical units: give --units gadget for kpc/h, or "
                         "gadget-mpc for Mpc/h");
    }
    return OK;
}

static void tell_of_change(Log *log, const char *option, double given, double stated)
{
    if (fabs(given - stated) > NOTABLE_MISMATCH * fabs(stated)) {
        log_warning(log, "%s is %g, but the input's is %g", option, given, stated);
    }
}

Status comoving_resolve(Log *log, NbodySettings *settings, BodyHeader *header)
{
    Cosmology stated = header->cosmology;
    Cosmology used;
    TRY(resolve_start(settings, header));
    TRY(comoving_cosmology(settings, header, &used));
    tell_of_change(log, "--omega-m", used.omega_matter, stated.omega_matter);
    tell_of_change(log, "--omega-lambda", used.omega_lambda, stated.omega_lambda);
    tell_of_change(log, "--hubble", used.hubble, stated.hubble);
    settings->cosmology = header->cosmology = used;
    TRY(cosmology_check(used, header->time));
    double *radiation = &header->background.omega_radiation;
    if (*radiation > 0 && *radiation == cosmology_implied_radiation(stated)) {
        *radiation = cosmology_implied_radiation(used);
    }
    if (settings->steps != 0) {
        TRY(status_at(background_check(header, nbody_end_time(settings)), "%s", settings->input));
        header->background = PLAIN_BACKGROUND;
    }
    return OK;
}
