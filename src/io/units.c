#include "io/units.h"

#include <stddef.h>

#define AU_CM 1.495978707e13
#define PARSEC_CM 3.0856775814913673e18
#define JULIAN_YEAR_S 31557600.0
#define SUN_GM_CGS 1.32712440018e26
#define GRAVITY_CGS 6.6743e-8

const char *const UNITS_NAMES[] = {"nbody", "gadget", "gadget-mpc", "solar", "si", NULL};

/* GADGET's constants are its own, a little off today's values, so that its files keep their
 * energies. */
const Units UNITS[] = {
    [UNITS_NBODY] = {1, 0, 0, 0, 0},
    [UNITS_GADGET] = {43007.1, 3.085678e21, 1.989e43, 1e5, 1e3},
    [UNITS_GADGET_MPC] = {43.0071, 3.085678e24, 1.989e43, 1e5, 1e6},
    [UNITS_SOLAR] = {SUN_GM_CGS / AU_CM * JULIAN_YEAR_S / AU_CM * JULIAN_YEAR_S / AU_CM, AU_CM,
                     SUN_GM_CGS / GRAVITY_CGS, AU_CM / JULIAN_YEAR_S, AU_CM / PARSEC_CM},
    [UNITS_SI] = {GRAVITY_CGS * 1e-3, 100, 1000, 100, 100 / PARSEC_CM},
};
