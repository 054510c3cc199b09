/* Numbers in brackets are the paper's equations. */
#include "nbody/cosmology/eisenstein_hu.h"

#include <math.h>

static const double THETA = 2.7255 / 2.7; /* the microwave background's temperature */

EisensteinHu eisenstein_hu_make(Cosmology cosmology, double omega_baryons)
{
    double matter = cosmology.omega_matter * pow(cosmology.hubble, 2);
    double baryons = omega_baryons * pow(cosmology.hubble, 2);
    double share = omega_baryons / cosmology.omega_matter;
    EisensteinHu fit = {.hubble = cosmology.hubble, .baryon_share = share};

    /* (2) to (7) */
    double z_equality = 2.50e4 * matter / pow(THETA, 4);
    fit.k_equality = 7.46e-2 * matter / pow(THETA, 2);
    double b1 = 0.313 * pow(matter, -0.419) * (1 + 0.607 * pow(matter, 0.674));
    double b2 = 0.238 * pow(matter, 0.223);
    double z_drag =
        1291 * pow(matter, 0.251) / (1 + 0.659 * pow(matter, 0.828)) * (1 + b1 * pow(baryons, b2));
    double r_drag = 31.5e3 * baryons / pow(THETA, 4) / z_drag;
    double r_equality = 31.5e3 * baryons / pow(THETA, 4) / z_equality;
    fit.sound_horizon =
        2 / (3 * fit.k_equality) * sqrt(6 / r_equality) *
        log((sqrt(1 + r_drag) + sqrt(r_drag + r_equality)) / (1 + sqrt(r_equality)));
    fit.k_silk = 1.6 * pow(baryons, 0.52) * pow(matter, 0.73) * (1 + pow(10.4 * matter, -0.95));

    /* (11) and (12) */
    double a1 = pow(46.9 * matter, 0.670) * (1 + pow(32.1 * matter, -0.532));
    double a2 = pow(12.0 * matter, 0.424) * (1 + pow(45.0 * matter, -0.582));
    fit.alpha_c = pow(a1, -share) * pow(a2, -pow(share, 3));
    double c1 = 0.944 / (1 + pow(458 * matter, -0.708));
    fit.beta_c = 1 / (1 + c1 * (pow(1 - share, pow(0.395 * matter, -0.0266)) - 1));

    /* (14), (15), (23) and (24) */
    double y = (1 + z_equality) / (1 + z_drag);
    double root = sqrt(1 + y);
    double g = y * (-6 * root + (2 + 3 * y) * log((root + 1) / (root - 1)));
    fit.alpha_b = 2.07 * fit.k_equality * fit.sound_horizon * pow(1 + r_drag, -0.75) * g;
    fit.beta_node = 8.41 * pow(matter, 0.435);
    fit.beta_b = 0.5 + share + (3 - 2 * share) * hypot(17.2 * matter, 1);
    return fit;
}

/* (19) and (20) */
static double pressureless(double q, double alpha, double beta)
{
    double logarithm = log(M_E + 1.8 * beta * q);
    return logarithm / (logarithm + (14.2 / alpha + 386 / (1 + 69.9 * pow(q, 1.08))) * q * q);
}

/* (16) to (18), (21) and (22) */
double eisenstein_hu_transfer(const EisensteinHu *fit, double wave)
{
    double k = wave * fit->hubble;
    double q = k / (13.41 * fit->k_equality);
    double ks = k * fit->sound_horizon;
    double blend = 1 / (1 + pow(ks / 5.4, 4));
    double cold = blend * pressureless(q, 1, fit->beta_c) +
                  (1 - blend) * pressureless(q, fit->alpha_c, fit->beta_c);
    if (fit->baryon_share == 0) {
        return pressureless(q, 1, 1);
    }
    double phase = ks / cbrt(1 + pow(fit->beta_node / ks, 3));
    double baryons =
        sin(phase) / phase *
        (pressureless(q, 1, 1) / (1 + pow(ks / 5.2, 2)) +
         fit->alpha_b / (1 + pow(fit->beta_b / ks, 3)) * exp(-pow(k / fit->k_silk, 1.4)));
    return fit->baryon_share * baryons + (1 - fit->baryon_share) * cold;
}
