/* Initial conditions that need no file. Each body is a function of the seed and its global index,
 * so any rank can make any of them. lcdm is the exception: see lcdm.h. */
#pragma once

#include "comm/world.h"
#include "kernels/particles/softening.h"
#include "nbody/particles/bodies.h"

typedef enum {
    MODEL_PLUMMER,
    MODEL_HERNQUIST,
    MODEL_CUBE,
    MODEL_MERGER,
    MODEL_LCDM,
    MODEL_BELT,
    MODEL_BINARIES,
    MODEL_STREAM
} ModelKind;

extern const char *const MODEL_NAMES[];

typedef struct {
    ModelKind kind;
    int64_t count;
    int64_t seed;
    int units;             /* the run's UnitsKind, or negative for the model's own */
    Softenings softenings; /* the run's, with which the bodies are in equilibrium */
    int threads;           /* that may make them; 0 means one */
} Model;

/* The UnitsKind that a model is defined in. It is converted from physical units to other physical
 * units; otherwise its lengths and masses keep their numbers. */
int model_units(ModelKind kind);

/* A softening length that suits this many bodies in a system of about unit radius. */
double model_softening(int64_t count);

/* In the run's units. Not for lcdm, where it follows from the box. */
double model_default_softening(Model model);

/* The last bodies, which have a type of their own: a merger's disc stars, or asteroids. */
int64_t model_light_count(Model model);

/* The bodies that have mass. They come first. */
int64_t model_massive_count(Model model);

/* Makes bodies->range, with velocities for G = `gravity`. */
void model_make(Model model, double gravity, Bodies *bodies);

/* Collective. Brings the centre of mass of all ranks' bodies to rest at the origin, or onto the
 * model's orbit. */
Status model_place(World *world, Model model, double gravity, Bodies *bodies);

/* Multiplies the positions, as for a cube that fills a periodic box. */
void model_stretch(double factor, Bodies *bodies);
