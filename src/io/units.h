/* Systems of units for bodies. */
#pragma once

typedef enum { UNITS_NBODY, UNITS_GADGET, UNITS_GADGET_MPC, UNITS_SOLAR, UNITS_SI } UnitsKind;

extern const char *const UNITS_NAMES[];

typedef struct {
    double gravity;
    double length_cm; /* these three are 0 in N-body units */
    double mass_g;
    double velocity_cm_per_s;
    double length_parsecs;
} Units;

extern const Units UNITS[];
