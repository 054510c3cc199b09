/* Systems of units for bodies. */
#pragma once

#define AU_CM 1.495978707e13
#define PARSEC_CM 3.0856775814913673e18
#define JULIAN_YEAR_S 31557600.0
#define SUN_GM_CGS 1.32712440018e26
#define GRAVITY_CGS 6.6743e-8
#define SUN_G (SUN_GM_CGS / GRAVITY_CGS)

/* Units this close count as one: codes differ in the fourth digit of a solar mass. */
#define SAME_UNIT 2e-3

typedef enum {
    UNITS_NBODY,
    UNITS_GADGET,
    UNITS_GADGET_MPC,
    UNITS_SOLAR,
    UNITS_SI,
    UNITS_CLUSTER
} UnitsKind;

extern const char *const UNITS_NAMES[];

typedef struct {
    double gravity;
    double length_cm; /* these three are 0 in N-body units */
    double mass_g;
    double velocity_cm_per_s;
    double length_parsecs;
} Units;

extern const Units UNITS[];
