#include "driver/nbody/box.h"

#include "base/quantity.h"
#include "driver/nbody/comoving.h"
#include "nbody/gravity/treepm/split.h"
#include "nbody/models/models.h"

#include <math.h>
#include <string.h>

#define SETTING(member) .offset = offsetof(NbodySettings, member)
#define PHYSICS(member) SETTING(member), .on_resume = FIXED

/* Four groups of options, in order: for any box, for one that expands, for --model lcdm, and for
 * its built-in spectrum. */
static const Option OPTIONS[] = {
    {"box", OPTION_LENGTH, PHYSICS(box), .placeholder = "LENGTH",
     .help = "The side of a periodic cube; by default the input's. It may end in kpc or Mpc, and "
             "for lcdm it must. none gives open boundaries, whatever the input says."},
    {"mesh", OPTION_COUNT, PHYSICS(mesh), .placeholder = "M", .least = LEAST_MESH,
     .most = MOST_MESH,
     .help = "Mesh points along a side; by default about two for each mean spacing of the bodies."},
    {"comoving", OPTION_CHOICE, PHYSICS(comoving), .fallback = "auto", CHOICES("auto", "on", "off"),
     .help = "Whether the box expands. Lengths and masses are then over h, and times are scale "
             "factors. auto is on with --z-end, --z-start, lcdm, or a cosmological input. "
             "If it is off, such an input is converted to physical values."},

    {"z-end", OPTION_REAL, SETTING(z_end), .placeholder = "Z", .rival = "t-end",
     .help = "The redshift at which to stop, in place of --t-end or --steps."},
    {"z-start", OPTION_REAL, PHYSICS(z_start), .placeholder = "Z",
     .help = "The redshift of the start; by default the input's, or 49 for lcdm."},
    {"snapshot-z", OPTION_REAL_LIST, SETTING(snapshot_z), .placeholder = "Z,...",
     .help = "Snapshots at these redshifts too."},
    {"omega-m", OPTION_POSITIVE, PHYSICS(cosmology.omega_matter), .placeholder = "X",
     .help = "Today's density of matter; by default the input's, or 0.3 for lcdm."},
    {"omega-lambda", OPTION_REAL, PHYSICS(cosmology.omega_lambda), .placeholder = "X",
     .help = "That of the cosmological constant; by default the input's, or for lcdm what makes it "
             "flat."},
    {"hubble", OPTION_POSITIVE, PHYSICS(cosmology.hubble), .placeholder = "H",
     .help = "h, in units of 100 km/s/Mpc; by default the input's, or 0.7 for lcdm."},

    {"initial-spectrum", OPTION_PATH, PHYSICS(initial_spectrum), .placeholder = "FILE",
     .help = "For lcdm: a table of today's linear P(k) from CAMB or CLASS, in h/Mpc and (Mpc/h)^3. "
             "Without one, the spectrum is Eisenstein and Hu's."},
    {"linear-spectrum", OPTION_FLAG, PHYSICS(linear_spectrum), .fallback = "false",
     .help = "The table is linear, whatever its shape suggests."},
    {"sigma8", OPTION_POSITIVE, PHYSICS(sigma8), .placeholder = "X",
     .help = "Today's linear amplitude; by default the table's own, or 0.8."},

    {"omega-b", OPTION_REAL, PHYSICS(omega_baryons), .placeholder = "X",
     .help = "The built-in spectrum's density of baryons, a part of --omega-m; 0.045 by default."},
    {"ns", OPTION_REAL, PHYSICS(spectral_index), .placeholder = "X",
     .help = "The built-in spectrum's primordial slope; 0.96 by default."},
    {0},
};

OptionGroup box_options(NbodySettings *settings)
{
    return (OptionGroup){"Periodic boxes and cosmology", OPTIONS, settings};
}

/* Clears the options from `first` to `last`, with a warning for each that is set. */
static void ignore(Log *log, NbodySettings *settings, const char *first, const char *last,
                   const char *why)
{
    const Option *option = OPTIONS;
    while (strcmp(option->name, first) != 0) {
        option++;
    }
    do {
        bool is_on = option->type != OPTION_FLAG || *(bool *)((char *)settings + option->offset);
        if (option_is_set(option, settings) && is_on) {
            log_warning(log, "--%s is ignored %s", option->name, why);
            option_clear(option, settings);
        }
    } while (strcmp(option++->name, last) != 0);
}

static void default_to(double *setting, double value)
{
    *setting = isnan(*setting) ? value : *setting;
}

const char *box_asks_for_expansion(const NbodySettings *settings)
{
    return settings->model == MODEL_LCDM       ? "--model lcdm"
           : settings->comoving == COMOVING_ON ? "--comoving on"
           : !isnan(settings->z_end)           ? "--z-end"
           : !isnan(settings->z_start)         ? "--z-start"
                                               : NULL;
}

#define GRAVITY_OPTION(X, name) [GRAVITY_##X] = "--gravity " name,

const char *box_asks_for_period(const NbodySettings *settings)
{
    static const char *const GIVEN[] = {EACH_GRAVITY_SOLVER(GRAVITY_OPTION)};
    const GravitySolver *solver = GRAVITY_SOLVERS[settings->gravity];
    return isfinite(settings->box.value)   ? "--box"
           : solver && solver->is_periodic ? GIVEN[settings->gravity]
                                           : box_asks_for_expansion(settings);
}

bool box_is_open(const NbodySettings *settings)
{
    const GravitySolver *solver = GRAVITY_SOLVERS[settings->gravity];
    return isinf(settings->box.value) || (solver && !solver->is_periodic);
}

bool box_is_comoving(const NbodySettings *settings, const BodyHeader *header)
{
    return !box_is_open(settings) && settings->comoving != COMOVING_OFF &&
           (box_asks_for_expansion(settings) || body_header_seems_comoving(header));
}

bool box_is_periodic(const NbodySettings *settings, const BodyHeader *header)
{
    return !box_is_open(settings) &&
           (box_asks_for_period(settings) || header->box > 0 || box_is_comoving(settings, header));
}

static Status make_isolated(Log *log, NbodySettings *settings, BodyHeader *header)
{
    if (box_asks_for_period(settings)) {
        bool is_none = isinf(settings->box.value);
        return bad_input(
            "--%s %s has open boundaries, and does not go with %s", is_none ? "box" : "gravity",
            is_none ? "none" : GRAVITY_NAMES[settings->gravity], box_asks_for_period(settings));
    }
    header->box = 0;
    if (settings->gravity == GRAVITY_AUTO) {
        bool is_direct =
            settings->precision == CHOICE_DOUBLE || header->count <= MOST_DIRECT_BODIES;
        settings->gravity = is_direct ? GRAVITY_DIRECT : GRAVITY_FMM;
    }
    bool approximates = solver_approximates(GRAVITY_SOLVERS[settings->gravity]);
    TRY(approximates ? nbody_resolve_accuracy(log, settings) : OK);

    char why[64];
    snprintf(why, sizeof why, "with %s gravity", GRAVITY_NAMES[settings->gravity]);
    ignore(log, settings, "mesh", "mesh", why);
    if (!approximates && !isnan(settings->accuracy)) {
        log_warning(log, "--accuracy is ignored %s", why);
        settings->accuracy = NAN;
    }
    return OK;
}

static Status resolve_side(NbodySettings *settings, BodyHeader *header)
{
    if (settings->model == MODEL_LCDM && !(settings->box.parsecs > 0)) {
        return bad_input(
            "--model lcdm needs a --box with a unit, such as 256Mpc, which means Mpc/h");
    }
    if (isnan(settings->box.value) && !(header->box > 0)) {
        return bad_input(
            "the run is periodic or cosmological, but the input states no periodic box: give "
            "--box L, or --box none for an isolated system");
    }
    default_to(&settings->box.value, header->box);
    double box;
    TRY(nbody_length("--box", settings->box, settings->units, &box));
    if (!(box > 1e-100 && box < 1e100)) {
        return bad_input("--box: %g is not from 1e-100 to 1e100", box);
    }
    bool is_the_inputs = fabs(box / header->box - 1) <= NOTABLE_MISMATCH; /* perhaps rounded */
    header->box = is_the_inputs ? header->box : box;
    return OK;
}

static Status resolve_method(Log *log, NbodySettings *settings, const BodyHeader *header)
{
    settings->gravity = settings->gravity == GRAVITY_AUTO ? GRAVITY_TREEPM : settings->gravity;
    settings->mesh = settings->mesh < 0 ? split_usual_mesh(header->count) : settings->mesh;
    TRY(nbody_resolve_accuracy(log, settings));
    int lattice = settings->model == MODEL_LCDM ? split_lattice_side(header->count) : 0;
    if (lattice > 0 && settings->mesh % lattice != 0) {
        log_warning(log,
                    "--mesh %d is not a multiple of the lattice's side, %d, so the early forces "
                    "will be several times less accurate",
                    (int)settings->mesh, lattice);
    }
    return OK;
}

static Status resolve_lcdm(Log *log, NbodySettings *settings)
{
    Cosmology *cosmology = &settings->cosmology;
    default_to(&settings->z_start, 49);
    default_to(&cosmology->omega_matter, 0.3);
    default_to(&cosmology->omega_lambda, round_to_digits(1 - cosmology->omega_matter, 12));
    default_to(&cosmology->hubble, 0.7);
    if (*settings->initial_spectrum) {
        ignore(log, settings, "omega-b", "ns", "with an --initial-spectrum");
        return OK;
    }
    default_to(&settings->sigma8, 0.8);
    default_to(&settings->omega_baryons, 0.045);
    default_to(&settings->spectral_index, 0.96);
    if (settings->omega_baryons < 0 || settings->omega_baryons >= cosmology->omega_matter) {
        return bad_input("--omega-b %g: must be from 0 to below --omega-m, %g",
                         settings->omega_baryons, cosmology->omega_matter);
    }
    return fabs(settings->spectral_index) <= 5
               ? OK
               : bad_input("--ns %g: must be from -5 to 5", settings->spectral_index);
}

static Status make_periodic(Log *log, NbodySettings *settings, BodyHeader *header)
{
    if (settings->comoving == COMOVING_OFF && box_asks_for_expansion(settings)) {
        return bad_input("--comoving off does not go with %s", box_asks_for_expansion(settings));
    }
    settings->comoving = box_is_comoving(settings, header) ? COMOVING_ON : COMOVING_OFF;
    TRY(resolve_side(settings, header));
    TRY(resolve_method(log, settings, header));
    if (settings->comoving == COMOVING_OFF) {
        return OK;
    }
    TRY(settings->model == MODEL_LCDM ? resolve_lcdm(log, settings) : OK);
    return comoving_resolve(log, settings, header);
}

Status box_resolve(Log *log, NbodySettings *settings, BodyHeader *header, Gravity *gravity)
{
    TRY(box_is_periodic(settings, header) ? make_periodic(log, settings, header)
                                          : make_isolated(log, settings, header));
    if (settings->model != MODEL_LCDM) {
        ignore(log, settings, "initial-spectrum", "ns", "without --model lcdm");
    }
    header->is_comoving = settings->comoving == COMOVING_ON;
    if (header->is_comoving) {
        gravity->expansion = expansion_make(header->cosmology, settings->units);
    } else {
        ignore(log, settings, "snapshot-z", "hubble", "in a run that is not comoving");
        header->redshift = 0;
        header->cosmology = body_header_blank().cosmology;
        body_header_forget_background(header);
    }
    gravity->solver = GRAVITY_SOLVERS[settings->gravity];
    gravity->box = header->box;
    gravity->mesh = (int)settings->mesh;
    gravity->accuracy = isnan(settings->accuracy) ? 0 : settings->accuracy;
    return OK;
}

SpectrumRecipe box_spectrum(const NbodySettings *settings)
{
    return (SpectrumRecipe){settings->initial_spectrum, settings->omega_baryons,
                            settings->spectral_index, settings->sigma8, settings->linear_spectrum};
}

double box_softening(double box, int64_t bodies)
{
    return round_to_digits(box / cbrt((double)bodies) / 40, 12);
}
