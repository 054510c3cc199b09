/* Today's linear power spectrum of matter, in (Mpc/h)^3, over k in h/Mpc. */
#pragma once

#include "nbody/cosmology/eisenstein_hu.h"
#include "nbody/cosmology/power_table.h"

typedef struct {
    PowerTable table; /* without rows, the fit and the index shape it */
    EisensteinHu fit;
    double index;
    double scale;
    bool is_normalised; /* to a given sigma8 */
} Spectrum;

void spectrum_free(Spectrum *spectrum);

/* Zero outside a table. */
double spectrum_at(const Spectrum *spectrum, double wave);

/* The scatter of the mass in spheres of 8 Mpc/h. */
double spectrum_sigma8(const Spectrum *spectrum);
