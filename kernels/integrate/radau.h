/* The implicit Runge-Kutta-Nystrom scheme of order 15 on Gauss-Radau nodes (Everhart 1985), with
 * the step control of IAS15 (Rein and Spiegel 2015).
 *
 * Over a step the acceleration is the polynomial through its values at eight nodes, which are found
 * by fixed-point iteration. Those values are the unknowns here, in place of Everhart's divided
 * differences, so that a vector instruction can treat all nodes at once. */
#pragma once

#include "base/sizes.h"
#include "kernels/external/field.h"
#include "kernels/particles/body_state.h"

enum { RADAU_NODES = 8, RADAU_ITERATIONS = 12 };

/* For a step of 1. Row j weighs the acceleration at node j less that at node 0, but row 0 weighs
 * that at node 0 itself. A constant acceleration is thus integrated without error. */
typedef struct {
    double node[RADAU_NODES];
    double to_node[RADAU_NODES][RADAU_NODES];  /* the displacement at each node */
    double to_power[RADAU_NODES][RADAU_NODES]; /* the polynomial's coefficients */
    double to_acceleration[RADAU_NODES];       /* these three are at the step's end */
    double to_position[RADAU_NODES];
    double to_velocity[RADAU_NODES];
} RadauScheme;

RadauScheme radau_scheme(void);

/* The massive bodies' paths: in each of their steps, a polynomial in the share of that step. */
enum { PATH_TERMS = RADAU_NODES + 2 };

typedef struct {
    double start;
    double inverse_length;
} PathSegment;

typedef struct {
    double of_axis[3][PATH_TERMS];
    double lost[3]; /* what rounding has kept out of the constant terms */
} PathPolynomial;

typedef struct {
    int64_t segments;
    double duration;
    PathSegment *segment;
    PathPolynomial *polynomial; /* for each segment, of each body */
} Paths;

/* The time left of a whole step, as a sum of two doubles, so that the shortest step counts. */
typedef struct {
    double high;
    double low;
} TimeLeft;

/* The sizes against which a body's step is judged, at its start. */
typedef struct {
    double pulls; /* the sum of the magnitudes of the forces */
    double tides; /* of G m / r^3 over the other bodies */
    double rate;  /* the squared frequency of its fastest orbit, roughly */
} Surroundings;

/* What a massive body has while a whole step lasts. Start it zeroed. */
typedef struct {
    double acceleration[3][RADAU_NODES];
    double fresh[3][RADAU_NODES];    /* the next iterate of that */
    double external[3][RADAU_NODES]; /* the external field's part of it */
    double shift[3][RADAU_NODES];    /* from `position` to the nodes */
    double power[3][RADAU_NODES];
    double lost[2][3]; /* what rounding has kept out of the position and the velocity */
    Surroundings around;
    double scale; /* these two are as in radau_math.h, for the step that is tried */
    double noise;
} RadauWork;

/* Steps of the massive bodies, which all share. They are too few for a device, so this runs on the
 * host and waits. It returns after `most_steps`, at the whole step's end, or at a fault. */
typedef struct {
    RadauScheme scheme;
    ExternalField field;
    double tolerance;
    double span;
    int64_t count;
    BodyState *bodies; /* their masses are times G */
    RadauWork *work;
    int64_t most_steps;

    TimeLeft left;
    double next_step; /* 0 before the first */
    double last_step; /* whose polynomial predicts the next; 0 for none */
    int64_t fault;    /* 1 more than the place of a body whose step shrinks without end */
    Paths paths;      /* of this call; only counted if its arrays are NULL */
} RadauJob;
