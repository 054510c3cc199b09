/* The fourth-order Hermite integrator with block steps (Makino and Aarseth 1992), on direct forces
 * in double. kernels/integrate/hermite.h has the scheme. All bodies meet at the end of each whole
 * step.
 *
 * Every rank keeps a copy of all bodies, and finds the forces on its share of those that are due.
 * After each whole step it hands its own run of them back to the particle store. */
#pragma once

/* Its `step_counts`. */
enum { HERMITE_BLOCK_STEPS, HERMITE_BODY_STEPS };
