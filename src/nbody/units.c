#include "nbody/units.h"

#include <stddef.h>

const char *const UNITS_NAMES[] = {"nbody", "gadget", "gadget-mpc", "solar", "si", "cluster", NULL};

/* GADGET's constants are its own, a little off today's values, so that its files keep their
 * energies. */
const Units UNITS[] = {
    [UNITS_NBODY] = {1, 0, 0, 0, 0},
    [UNITS_GADGET] = {43007.1, 3.085678e21, 1.989e43, 1e5, 1e3},
    [UNITS_GADGET_MPC] = {43.0071, 3.085678e24, 1.989e43, 1e5, 1e6},
    [UNITS_SOLAR] = {SUN_GM_CGS / AU_CM * JULIAN_YEAR_S / AU_CM * JULIAN_YEAR_S / AU_CM, AU_CM,
                     SUN_G, AU_CM / JULIAN_YEAR_S, AU_CM / PARSEC_CM},
    [UNITS_SI] = {GRAVITY_CGS * 1e-3, 100, 1000, 100, 100 / PARSEC_CM},
    [UNITS_CLUSTER] = {4.300917e-3, PARSEC_CM, SUN_G, 1e5, 1},
};
