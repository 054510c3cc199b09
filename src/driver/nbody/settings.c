#include "driver/nbody/settings.h"

#include "driver/nbody/box.h"
#include "driver/nbody/external.h"
#include "driver/nbody/methods.h"
#include "nbody/gravity/treepm/split.h"
#include "nbody/models/models.h"
#include "nbody/units.h"

#include <inttypes.h>
#include <math.h>

enum { DEFAULT_MODEL_BODIES = 8192, DEFAULT_LCDM_BODIES = 64 * 64 * 64, DEFAULT_SEED = 1 };

#define SETTING(member) .offset = offsetof(NbodySettings, member)
#define PHYSICS(member) SETTING(member), .on_resume = FIXED

#define NAME(X, name) name,
#define SOLVER(X, name) &X##_SOLVER,
#define INTEGRATOR(X, name) &X##_INTEGRATOR,

const char *const GRAVITY_NAMES[] = {"auto", EACH_GRAVITY_SOLVER(NAME) NULL};
const GravitySolver *const GRAVITY_SOLVERS[] = {NULL, EACH_GRAVITY_SOLVER(SOLVER)};
const char *const INTEGRATOR_NAMES[] = {"auto", EACH_INTEGRATOR(NAME) NULL};
const Integrator *const INTEGRATORS[] = {NULL, EACH_INTEGRATOR(INTEGRATOR)};

static const Option OPTIONS[] = {
    {"input", OPTION_PATH, PHYSICS(input), .placeholder = "FILE", .rival = "model",
     .help = "Bodies from a text table, a Tipsy file, a file or set of files of GADGET or its "
             "kin, a snapshot or a checkpoint."},
    {"types", OPTION_TYPES, PHYSICS(types), .placeholder = "TYPE,...",
     .help = "The types of body to read, from 0 to 5, as in 1,4; by default all."},
    {"model", OPTION_CHOICE, PHYSICS(model), .choices = MODEL_NAMES, .rival = "input",
     .help = "Bodies from a built-in model, in place of --input."},
    {"n", OPTION_COUNT, PHYSICS(n), .placeholder = "N", .least = 1, .most = INT64_MAX / 2,
     .help = "The model's total number of bodies; 8192 by default. For lcdm it is a cube, and 64^3 "
             "by default."},
    {"seed", OPTION_COUNT, PHYSICS(seed), .placeholder = "N",
     .help = "The model's random seed; 1 by default."},
    {"gravity", OPTION_CHOICE, PHYSICS(gravity), .choices = GRAVITY_NAMES, .fallback = "auto",
     .help = "How forces are found. With open boundaries, direct sums every pair, and tree expands "
             "distant groups; auto is direct up to 65,536 bodies, or with --precision double. "
             "treepm is for periodic boxes, where auto takes it."},
    {"accuracy", OPTION_POSITIVE, PHYSICS(accuracy), .placeholder = "ERROR",
     .help =
         "The median relative force error to stay under. For tree from 1e-5 to 0.03, and 1e-3 by "
         "default; for treepm from 1e-4 to 0.03, and 3e-3 by default."},
    {"integrator", OPTION_CHOICE, PHYSICS(integrator), .choices = INTEGRATOR_NAMES,
     .fallback = "auto",
     .help = "leapfrog is of order 2. hermite, of order 6, gives each body its own step, and "
             "regularises binaries. radau, of order 15, is for few massive bodies. Those two take "
             "direct gravity in double. auto is leapfrog with softening, a box, --dt, --gravity "
             "tree, --precision single or --steps 0; else radau up to 32 massive bodies, and "
             "hermite above or for a hard binary."},
    {"time-steps", OPTION_CHOICE, PHYSICS(time_steps), CHOICES("auto", "fixed", "individual"),
     .fallback = "auto",
     .help =
         "Of the leapfrog: one step for all bodies, or steps that follow each one's acceleration. "
         "auto is fixed if --dt or --steps is given, or a type has no softening; else individual."},
    {"eta", OPTION_POSITIVE, PHYSICS(eta), .placeholder = "X",
     .help = "The accuracy of the steps that a run chooses, which go as its square root. By "
             "default 0.025 for individual leapfrog steps, and 0.02 for hermite and radau."},
    {"precision", OPTION_CHOICE, PHYSICS(precision), CHOICES("auto", "single", "double"),
     .fallback = "auto",
     .help = "Of direct pair forces. auto is double without softening, or if single fails the "
             "first check of the forces or would blur close orbits; else single. A tree is always "
             "single. Positions and velocities are always double."},
    {"units", OPTION_CHOICE, PHYSICS(units), .choices = UNITS_NAMES,
     .help = "What the input's numbers mean; by default its own, or gadget for a GADGET file, or "
             "nbody. A file that states its physical units is converted to these."},
    {"G", OPTION_POSITIVE, PHYSICS(constant), .placeholder = "G",
     .help = "The gravitational constant, in place of the units' own."},
    {"softening", OPTION_LENGTHS, PHYSICS(softening), .placeholder = "LENGTH",
     .help =
         "The Plummer length, or one for each type, as in 1:1.0,2:0.4. In physical units it may "
         "end in pc, kpc or Mpc. By default the input's or the model's, else 0, for point masses."},
    {"external", OPTION_TEXT, PHYSICS(external), .placeholder = "TERMS", .is_a_sum = true,
     .help = "A fixed field about the origin, in the run's units: milky-way, or a sum such as "
             "'nfw(mass=54,radius=15.6) + hernquist(mass=0.5,radius=1kpc)'. The other terms are "
             "point(mass), plummer(mass,radius), miyamoto-nagai(mass,a,b) and "
             "logarithmic(speed,radius,flattening). none drops the field of a snapshot's run."},
    {"dt", OPTION_POSITIVE, SETTING(dt), .on_resume = FIXED_ONCE_SET, .placeholder = "T",
     .help = "The step; or the longest, where a run chooses shorter ones. It is in ln a if the run "
             "is comoving. By default it is chosen from the initial state, and printed."},
    {"t-end", OPTION_REAL, SETTING(t_end), .placeholder = "T", .rival = "steps",
     .help = "When to stop, on the input's clock."},
    {"steps", OPTION_COUNT, SETTING(steps), .placeholder = "N", .rival = "z-end",
     .help = "How many steps to take, in place of --t-end. 0 evaluates the input."},
    {"snapshot-every", OPTION_PERIOD, SETTING(snapshot_every), .placeholder = "T",
     .help = "Snapshots this far apart, besides the first and the last state. never writes none "
             "at all."},
    {"snapshot-at", OPTION_REAL_LIST, SETTING(snapshot_at), .placeholder = "T,...",
     .help = "Snapshots at these times too."},
    {"snapshot-precision", OPTION_CHOICE, SETTING(snapshot_precision), CHOICES("double", "single"),
     .fallback = "double", .help = "Of the vectors and potentials in snapshots."},
    {"diagnostics-every", OPTION_STEPS, SETTING(diagnostics_every), .placeholder = "Nsteps",
     .fallback = "10steps",
     .help = "Rows of diagnostics.csv, besides the first and the last, or never. Other steps skip "
             "the potential."},
    {"save-forces", OPTION_FLAG, SETTING(save_forces),
     .help = "Snapshots also hold Acceleration and Potential."},
    {0},
};

OptionGroup nbody_options(NbodySettings *settings)
{
    return (OptionGroup){"The problem", OPTIONS, settings};
}

SnapshotStyle nbody_snapshot_style(const NbodySettings *settings)
{
    return (SnapshotStyle){settings->snapshot_precision == SNAPSHOT_SINGLE, settings->save_forces};
}

double nbody_end_time(const NbodySettings *settings)
{
    return isnan(settings->z_end) ? settings->t_end : 1 / (1 + settings->z_end);
}

Status nbody_settings_check(Log *log, NbodySettings *settings)
{
    if (!*settings->input && settings->model < 0) {
        return bad_input("there are no bodies: give --input FILE, --model NAME, or a run file");
    }
    if (isnan(settings->t_end) && isnan(settings->z_end) && settings->steps < 0) {
        return bad_input("the run has no end: give --t-end T or --steps N, or --z-end Z");
    }
    if (isinf(settings->snapshot_every) &&
        settings->snapshot_at.count + settings->snapshot_z.count > 0) {
        log_warning(log, "--snapshot-every never writes no snapshots, so --snapshot-%s is ignored",
                    settings->snapshot_at.count > 0 ? "at" : "z");
        settings->snapshot_at.count = settings->snapshot_z.count = 0;
    }
    if (settings->model >= 0 && settings->types) {
        return bad_input("--types picks from an --input, and does not go with --model");
    }
    if (settings->model >= 0) {
        int64_t usual = settings->model == MODEL_LCDM ? DEFAULT_LCDM_BODIES : DEFAULT_MODEL_BODIES;
        settings->n = settings->n < 0 ? usual : settings->n;
        settings->seed = settings->seed < 0 ? DEFAULT_SEED : settings->seed;
    } else if (settings->n >= 0 || settings->seed >= 0) {
        log_warning(log, "--n and --seed are for models, and are ignored with --input");
        settings->n = settings->seed = -1;
    }
    return OK;
}

int nbody_units(const NbodySettings *settings, const BodyHeader *header)
{
    return settings->units < 0 ? header->units : settings->units;
}

Status nbody_length(const char *option, Length length, int units, double *value)
{
    double unit = UNITS[units].length_parsecs;
    if (length.parsecs > 0 && unit == 0) {
        return bad_input("%s has a physical unit, but the run is in N-body units; leave it out, or "
                         "give --units",
                         option);
    }
    *value = length.parsecs > 0 ? length.value * length.parsecs / unit : length.value;
    return isfinite(*value) ? OK : bad_input("%s is too large", option);
}

Status nbody_resolve_accuracy(Log *log, NbodySettings *settings)
{
    Accuracies accuracies = GRAVITY_SOLVERS[settings->gravity]->accuracies;
    const char *method = GRAVITY_NAMES[settings->gravity];
    settings->accuracy = isnan(settings->accuracy) ? accuracies.usual : settings->accuracy;
    if (settings->accuracy < accuracies.finest || settings->accuracy > accuracies.coarsest) {
        return bad_input("--accuracy %g: %s takes from %g to %g", settings->accuracy, method,
                         accuracies.finest, accuracies.coarsest);
    }
    if (settings->precision == CHOICE_DOUBLE) {
        log_warning(log,
                    "--precision double is ignored: %s's forces are single, and their error is set "
                    "by --accuracy",
                    method);
    }
    settings->precision = CHOICE_SINGLE;
    return OK;
}

static Lengths softening_of_each(const BodyHeader *header)
{
    _Static_assert((int)LENGTH_TYPES == BODY_TYPES, "the option names every type");
    Lengths lengths = lengths_of_all(NAN);
    for (int type = 0; type < BODY_TYPES; type++) {
        if (header->of_type[type] > 0) {
            lengths.of_type[type].value = header->softening_of_type[type];
        }
    }
    return lengths;
}

/* What the option states, or else the input or the model, or else 0. */
static Lengths stated_softening(const NbodySettings *settings, const BodyHeader *header)
{
    if (lengths_are_set(&settings->softening)) {
        return settings->softening;
    }
    if (settings->model == MODEL_LCDM) {
        return lengths_of_all(box_softening(header->box, header->count));
    }
    return header->softens_by_type
               ? softening_of_each(header)
               : lengths_of_all(isnan(header->softening) ? 0 : header->softening);
}

/* Leaves one spelling for each law: in the run's units, and by type only if the lengths differ. */
static Status resolve_softening(NbodySettings *settings, BodyHeader *header)
{
    Lengths given = stated_softening(settings, header);
    double least = INFINITY;
    double most = 0;
    for (int type = 0; type < BODY_TYPES; type++) {
        double *length = &header->softening_of_type[type];
        *length = 0;
        if (header->of_type[type] == 0) {
            continue;
        }
        Length stated = lengths_name_types(&given) ? given.of_type[type] : given.of_all;
        if (isnan(stated.value)) {
            return bad_input("--softening has no length for type %d, which has %" PRId64
                             " of the bodies; add %d:LENGTH",
                             type, header->of_type[type], type);
        }
        TRY(nbody_length("--softening", stated, settings->units, length));
        least = fmin(least, *length);
        most = fmax(most, *length);
    }
    header->softening = least;
    header->softens_by_type = least < most;
    settings->softening =
        header->softens_by_type ? softening_of_each(header) : lengths_of_all(least);
    return OK;
}

bool nbody_is_softened(const NbodySettings *settings, const BodyHeader *header)
{
    Lengths given = stated_softening(settings, header);
    bool is_softened = given.of_all.value > 0;
    for (int type = 0; type < BODY_TYPES; type++) {
        is_softened |= header->of_type[type] > 0 && given.of_type[type].value > 0;
    }
    return is_softened;
}

/* Snapshots and checkpoints say that there is a field, so that a run from one does not lose it. */
static Status resolve_external(const NbodySettings *settings, BodyHeader *header, Gravity *gravity)
{
    TRY(external_parse(settings->external, settings->units, gravity->constant, &gravity->external));
    bool has_field = gravity->external.count > 0;
    if (*settings->external) {
        header->unfollowed[UNFOLLOWED_EXTERNAL_FIELD] = has_field;
    }
    return has_field && gravity_is_periodic(*gravity)
               ? bad_input("--external needs open boundaries, but the run has a periodic box; give "
                           "--box none for an isolated system")
               : OK;
}

Status nbody_settings_resolve(Log *log, NbodySettings *settings, BodyHeader *header,
                              SystemSpec *spec)
{
    Gravity *gravity = &spec->gravity;
    settings->units = nbody_units(settings, header);
    /* G stays unset where it is the units' own, so that --units can override a run.ini. */
    double usual = UNITS[settings->units].gravity;
    if (isnan(settings->constant) && settings->units == header->units && header->gravity != usual) {
        settings->constant = header->gravity;
    }
    spec->bodies = header->count;
    TRY(methods_resolve(settings, header, spec));
    TRY(box_resolve(log, settings, header, gravity));
    TRY(resolve_softening(settings, header));
    TRY(methods_resolve_steps(log, settings, header, spec));
    if (settings->precision == CHOICE_AUTO) {
        settings->precision = header->softening > 0 ? CHOICE_SINGLE : CHOICE_DOUBLE;
    }
    if (settings->t_end < header->time) {
        return bad_input("--t-end %g is before the input's time, %g", settings->t_end,
                         header->time);
    }
    if (header->of_type[0] > 0) {
        log_warning(log, "%" PRId64 " gas particles are treated as collisionless",
                    header->of_type[0]);
    }

    gravity->precision = settings->precision == CHOICE_SINGLE ? PRECISION_SINGLE : PRECISION_DOUBLE;
    gravity->constant = isnan(settings->constant) ? usual : settings->constant;
    gravity->softening = header->softening;
    gravity->softenings = body_header_softenings(header);
    TRY(gravity_is_periodic(*gravity) ? split_check_softenings(*gravity) : OK);
    header->units = settings->units;
    header->gravity = gravity->constant;
    return resolve_external(settings, header, gravity);
}
