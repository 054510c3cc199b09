/* Today's linear power spectrum of matter, in (Mpc/h)^3, over k in h/Mpc. */
#pragma once

#include "base/log.h"
#include "io/bodies/power.h"
#include "nbody/cosmology/eisenstein_hu.h"

typedef struct {
    const char *table; /* a path; empty for the built-in spectrum, which these two shape: */
    double omega_baryons;
    double index;
    double sigma8;  /* NaN for a table's own */
    bool is_linear; /* the user says so of the table */
} SpectrumRecipe;

typedef struct {
    Power table;
    EisensteinHu fit;
    double index;
    double scale;
    bool is_normalised; /* to a given sigma8 */
} Spectrum;

/* Refuses a table that does not reach from `least` to `most` k, or does not suit the run. Call
 * spectrum_free afterwards, also if this fails. */
Status spectrum_make(SpectrumRecipe recipe, Cosmology cosmology, double least, double most,
                     Spectrum *spectrum);
void spectrum_free(Spectrum *spectrum);

/* Zero outside a table. */
double spectrum_at(const Spectrum *spectrum, double wave);

/* Says its sigma8, the scatter of the mass in spheres of 8 Mpc/h, and warns if a table's own is
 * implausible. */
void spectrum_introduce(Log *log, const Spectrum *spectrum);
