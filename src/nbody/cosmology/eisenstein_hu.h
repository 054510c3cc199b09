/* The transfer function of Eisenstein and Hu (1998), with baryon oscillations. */
#pragma once

#include "nbody/cosmology/cosmology.h"

/* Their symbols. Lengths are in Mpc, without h. */
typedef struct {
    double hubble;
    double baryon_share;
    double k_equality;
    double k_silk;
    double sound_horizon;
    double alpha_c;
    double beta_c;
    double alpha_b;
    double beta_b;
    double beta_node;
} EisensteinHu;

EisensteinHu eisenstein_hu_make(Cosmology cosmology, double omega_baryons);

/* `wave` is in h/Mpc. */
double eisenstein_hu_transfer(const EisensteinHu *fit, double wave);
