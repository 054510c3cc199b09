#include "driver/nbody/spectrum_table.h"

#include "nbody/cosmology/cosmology.h"

#include <math.h>

/* Comments round their numbers. */
static const double SAME_PARAMETER = 0.01;
static const double SAME_SIGMA8 = 0.02;

/* Omega h^2 of photons and three massless neutrinos, and the error of growth that is let pass. */
static const double RADIATION = 4.18e-5;
static const double MOST_GROWTH_ERROR = 2.5e-3;

static const double LEAST_SIGMA8 = 0.3;
static const double MOST_SIGMA8 = 1.6;

static Status check_parameter(const char *option, double stated, double run)
{
    if (fabs(run - stated) > SAME_PARAMETER * fabs(run)) {
        return bad_input(
            "was made for another universe than the run's, which has --%s %g; give --%s %g", option,
            run, option, stated);
    }
    return OK;
}

static Status check_universe(const PowerNotes *notes, Cosmology cosmology)
{
    if (fabs(notes->w0 + 1) > 0 || fabs(notes->wa) > 0) {
        return bad_input("states dark energy with w0 = %g and wa = %g, but a run can follow only a "
                         "cosmological constant",
                         isnan(notes->w0) ? -1 : notes->w0, isnan(notes->wa) ? 0 : notes->wa);
    }
    if (notes->has_massive_neutrinos) {
        return bad_input("states massive neutrinos, which a run cannot follow; make the table with "
                         "massless ones");
    }
    TRY(check_parameter("omega-m", notes->omega_matter, cosmology.omega_matter));
    double rest = 1 - cosmology.omega_matter - notes->omega_curvature;
    TRY(check_parameter("omega-lambda", or_else(notes->omega_lambda, rest),
                        cosmology.omega_lambda));
    return check_parameter("hubble", notes->hubble, cosmology.hubble);
}

Status spectrum_table_read(const char *path, Cosmology cosmology, Power *file)
{
    TRY(power_read(path, file));
    TRY(status_at(check_universe(&file->notes, cosmology), "%s", path));
    double wave_scale = pow(cosmology.hubble, file->wave_hubble - 1);
    double power_scale = pow(cosmology.hubble, file->power_hubble + 3);
    for (PowerRow *row = file->table.rows; row < file->table.rows + file->table.count; row++) {
        row->wave *= wave_scale;
        row->power *= power_scale;
    }
    return OK;
}

/* From k = 1 to 3 h/Mpc, CAMB's linear spectra fall as k^-2.05 for Omega_m = 1 and as k^-2.4 for
 * 0.3; its non-linear ones for 0.3, up to z = 3, no faster than k^-1.5. Of a table that ends
 * sooner the last factor of 3 counts, where both fall more slowly. */
static bool has_nonlinear_slope(const Power *file, double *slope)
{
    double most = fmin(3, file->table.rows[file->table.count - 1].wave);
    if (most < 0.5 || !power_table_covers(&file->table, most / 3, most)) {
        return false;
    }
    *slope =
        log(power_table_at(&file->table, most) / power_table_at(&file->table, most / 3)) / log(3);
    return *slope > -1.5 - 0.2 * log(most) / log(3);
}

Status spectrum_table_check_linear(const Power *file)
{
    static const char REMEDY[] =
        "Make it with do_nonlinear = 0 in CAMB, or take CLASS's pk.dat and "
        "not pk_nl.dat; or, if it is linear, give --linear-spectrum";
    double slope;
    if (has_nonlinear_slope(file, &slope)) {
        return bad_input("looks non-linear: at small scales it falls only as k^%.2f. %s", slope,
                         REMEDY);
    }
    return file->notes.is_nonlinear ? bad_input("its heading calls it non-linear. %s", REMEDY) : OK;
}

/* Meszaros (1974): with radiation, matter grows as a + 2/3 a_eq, and not as a. */
Status spectrum_table_growth(const Power *file, Cosmology cosmology, double *factor)
{
    const PowerNotes *notes = &file->notes;
    double redshift = isnan(notes->most_redshift) ? 0 : notes->most_redshift;
    if (notes->least_redshift < redshift || redshift < 0) {
        return bad_input("its comments leave its redshift open, from %g to %g; state only its own, "
                         "as in '# z = 0', or give today's amplitude with --sigma8",
                         notes->least_redshift, redshift);
    }
    double equality = RADIATION / (cosmology.omega_matter * pow(cosmology.hubble, 2));
    double error = 2.0 / 3 * equality * redshift;
    if (error > MOST_GROWTH_ERROR) {
        return bad_input("is at z = %g, where radiation, which a run cannot follow, changes the "
                         "growth by about %.1f%%; make the table at z = 0, or give today's "
                         "amplitude with --sigma8",
                         redshift, 100 * error);
    }
    *factor = pow(cosmology_growth(cosmology, 1).first /
                      cosmology_growth(cosmology, 1 / (1 + redshift)).first,
                  2);
    return OK;
}

Status spectrum_table_check_amplitude(const Power *file, double sigma8)
{
    static const char REMEDY[] =
        "If its units are not h/Mpc and (Mpc/h)^3, state them in its header; "
        "if it is from another redshift, give today's amplitude with --sigma8";
    double stated = file->notes.sigma8;
    if (fabs(sigma8 - stated) <= SAME_SIGMA8 * sigma8) {
        return OK;
    }
    if (!isnan(stated) && !(file->notes.most_redshift > 0)) {
        return bad_input("has sigma8 = %.4g, but its heading states %g. %s", sigma8, stated,
                         REMEDY);
    }
    return sigma8 >= LEAST_SIGMA8 && sigma8 <= MOST_SIGMA8
               ? OK
               : bad_input("has sigma8 = %.4g, far from the usual 0.8. %s", sigma8, REMEDY);
}
