/* The options of `slabwise nbody`. */
#pragma once

#include "base/options.h"
#include "io/snapshot.h"
#include "nbody/direct.h"

enum { GRAVITY_AUTO, GRAVITY_DIRECT };
enum { CHOICE_AUTO, CHOICE_SINGLE, CHOICE_DOUBLE }; /* of --precision */
enum { SNAPSHOT_DOUBLE, SNAPSHOT_SINGLE };

typedef struct {
    Path input;
    int model;
    int64_t n;
    int64_t seed;

    int gravity;
    int integrator;
    int precision;
    int units;
    double constant;
    Length softening;

    double dt;
    double t_end;
    int64_t steps;

    double snapshot_every;
    RealList snapshot_at;
    int snapshot_precision;
    int64_t diagnostics_every;
    bool save_forces;
} NbodySettings;

OptionGroup nbody_options(NbodySettings *settings);

SnapshotStyle nbody_snapshot_style(const NbodySettings *settings);

/* What can be checked before the input is opened. Fills in a model's defaults. */
Status nbody_settings_check(Log *log, NbodySettings *settings);

/* Settles what depends on the input, and makes `header` describe the run rather than the input. */
Status nbody_settings_resolve(Log *log, NbodySettings *settings, BodyHeader *header,
                              Gravity *gravity);
