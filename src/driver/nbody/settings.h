/* The options of `slabwise nbody`. */
#pragma once

#include "io/bodies/snapshot.h"
#include "io/text/table_options.h"
#include "nbody/integrate/integrator.h"

/* The values of --gravity and --integrator, and what they stand for. `auto` has no entry. */
#define GRAVITY_VALUE(X, name) GRAVITY_##X,
enum { GRAVITY_AUTO, EACH_GRAVITY_SOLVER(GRAVITY_VALUE) };
extern const char *const GRAVITY_NAMES[];
extern const GravitySolver *const GRAVITY_SOLVERS[];

#define INTEGRATOR_VALUE(X, name) INTEGRATOR_##X,
enum { INTEGRATOR_AUTO, EACH_INTEGRATOR(INTEGRATOR_VALUE) INTEGRATOR_CHOICES };
extern const char *const INTEGRATOR_NAMES[];
extern const Integrator *const INTEGRATORS[];

/* Up to here `--gravity auto` is direct. It is where that and the tree take equally long on an
 * H100, and is the same on every device, so that a run file means one solver everywhere. */
enum { MOST_DIRECT_BODIES = 1 << 16 };

enum { TIME_STEPS_AUTO, TIME_STEPS_FIXED, TIME_STEPS_INDIVIDUAL };
enum { COMOVING_AUTO, COMOVING_ON, COMOVING_OFF };
enum { CHOICE_AUTO, CHOICE_SINGLE, CHOICE_DOUBLE }; /* of --precision */
enum { SNAPSHOT_DOUBLE, SNAPSHOT_SINGLE };

typedef struct {
    Path input;
    TableOptions table;
    int types;
    int model;
    int64_t n;
    int64_t seed;

    int gravity;
    double accuracy;
    int integrator;
    int time_steps;
    double eta;
    int precision;
    int units;
    double constant;
    Lengths softening;
    Path external;

    double dt;
    double t_end;
    int64_t steps;

    double snapshot_every;
    RealList snapshot_at;
    int snapshot_precision;
    int64_t diagnostics_every;
    bool save_forces;

    /* The rest are the options of box.h. */
    Length box;
    int64_t mesh;
    int comoving;
    double z_end;
    double z_start;
    RealList snapshot_z;
    Cosmology cosmology;
    Path initial_spectrum;
    bool linear_spectrum;
    double sigma8;
    double omega_baryons;
    double spectral_index;
} NbodySettings;

OptionGroup nbody_options(NbodySettings *settings);

SnapshotStyle nbody_snapshot_style(const NbodySettings *settings);

/* On the run's clock; NaN if the end is given in steps. */
double nbody_end_time(const NbodySettings *settings);

/* The run's UnitsKind, also before the settings are resolved. */
int nbody_units(const NbodySettings *settings, const BodyHeader *header);

/* An option's length in the run's units. */
Status nbody_length(const char *option, Length length, int units, double *value);

/* Settles the accuracy and the precision of a solver that approximates. */
Status nbody_resolve_accuracy(Log *log, NbodySettings *settings);

/* What can be checked before the input is opened. Fills in a model's defaults. */
Status nbody_settings_check(Log *log, NbodySettings *settings);

/* Whether the bodies have any softening, also before the settings are resolved. */
bool nbody_is_softened(const NbodySettings *settings, const BodyHeader *header);

/* Settles what depends on the input, and makes `header` describe the run rather than the input.
 * The caller has set `spec->massless` if methods_need_masses says so. */
Status nbody_settings_resolve(Log *log, NbodySettings *settings, BodyHeader *header,
                              SystemSpec *spec);
