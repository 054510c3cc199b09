/* What the comments above a power spectrum say of it, as in "z = 0, Omega_m 0.31, h=0.68". */
#pragma once

#include <stdbool.h>

/* NaN where they are silent. */
typedef struct {
    double least_redshift;
    double most_redshift;
    double omega_matter;
    double omega_lambda;
    double omega_curvature;
    double hubble;
    double sigma8;
    double w0;
    double wa;
    bool has_massive_neutrinos;
    bool is_nonlinear;
} PowerNotes;

PowerNotes power_notes_read(const char *prose);
