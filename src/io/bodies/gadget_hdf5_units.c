/* From a file's units, and its factors of a and h, to named units with GADGET's factors. */
#include "io/bodies/gadget_hdf5_header.h"

#include "io/hdf5/h5_input.h"
#include "io/text/unit_text.h"
#include "nbody/units.h"

static const char *const QUANTITY_NAMES[] = {"length", "velocity", "mass"};

static const char *const UNIT_KEYS[] = {"units", "Units", "UNITS", "unit", "Unit"};

/* Comoving lengths over h, peculiar velocities over the root of a, and masses over h. */
static const Scaling GADGETS[] = {{NAN, 1, -1}, {NAN, 0.5, 0}, {NAN, 0, -1}};

static bool is_near(double a, double b)
{
    return fabs(a - b) <= SAME_UNIT * fabs(b);
}

static bool contradict(double a, double b)
{
    return !isnan(a) && !isnan(b) && !is_near(a, b);
}

static Scaling completed(Scaling scaling, Scaling fallback)
{
    return (Scaling){or_else(scaling.cgs, fallback.cgs), or_else(scaling.a_power, fallback.a_power),
                     or_else(scaling.h_power, fallback.h_power)};
}

static void add_scaling(H5File *file, const char *dataset, Scaling stated, Scaling *scaling)
{
    if (contradict(stated.cgs, scaling->cgs) || contradict(stated.a_power, scaling->a_power) ||
        contradict(stated.h_power, scaling->h_power)) {
        h5_refuse(file, bad_input("%s has other units than an earlier type has; read them "
                                  "apart, with --types",
                                  dataset));
    }
    *scaling = completed(*scaling, stated);
}

/* As users' own scripts state it, such as units = "km/s". */
static void note_unit_text(H5File *file, const char *dataset, Quantity quantity, Dialect *dialect)
{
    static const Dimension DIMENSION_OF[] = {DIMENSION_LENGTH, DIMENSION_VELOCITY, DIMENSION_MASS};
    for (int n = 0; n < COUNT_OF(UNIT_KEYS); n++) {
        char text[128] = "";
        if (h5_has_attribute(file, dataset, UNIT_KEYS[n])) {
            h5_read_text(file, dataset, UNIT_KEYS[n], text, sizeof text);
        }
        Unit unit;
        if (unit_parse(text, &unit) && unit.dimension == DIMENSION_OF[quantity]) {
            add_scaling(file, dataset, (Scaling){unit.cgs, NAN, unit.hubble},
                        &dialect->of_datasets[quantity]);
            dialect->has_known_unit = true;
        } else {
            dialect->has_unknown_unit |= *text != '\0';
        }
    }
}

void gadget_hdf5_note_scaling(H5File *file, const char *dataset, Quantity quantity,
                              Dialect *dialect)
{
    /* Of EAGLE; of AREPO and GADGET-4; of SWIFT. */
    static const char *const NAMES[][3] = {
        {"CGSConversionFactor", "aexp-scale-exponent", "h-scale-exponent"},
        {"to_cgs", "a_scaling", "h_scaling"},
        {"Conversion factor to CGS (not including cosmological corrections)", "a-scale exponent",
         "h-scale exponent"}};
    bool has_factor = false;
    for (int n = 0; n < COUNT_OF(NAMES); n++) {
        Scaling stated = {h5_find_number(file, dataset, NAMES[n][0]),
                          h5_find_number(file, dataset, NAMES[n][1]),
                          h5_find_number(file, dataset, NAMES[n][2])};
        has_factor |= stated.cgs > 0;
        if (stated.cgs != 0) { /* 0 is AREPO's mark for no units at all */
            add_scaling(file, dataset, stated, &dialect->of_datasets[quantity]);
        }
    }
    if (!has_factor) {
        note_unit_text(file, dataset, quantity, dialect);
    }
}

static double header_length_unit(H5File *file)
{
    return FIND(file, "UnitLength_in_cm", "UnitLength_In_CGS", "Unit length in cgs (U_L)");
}

static void read_header_units(H5File *file, double cgs[IDS])
{
    cgs[POSITIONS] = header_length_unit(file);
    cgs[VELOCITIES] = or_else(FIND(file, "UnitVelocity_in_cm_per_s", "UnitVelocity_In_CGS"),
                              cgs[POSITIONS] / FIND(file, "Unit time in cgs (U_t)"));
    cgs[MASSES] = FIND(file, "UnitMass_in_g", "UnitMass_In_CGS", "Unit mass in cgs (U_M)");
    int missing = isnan(cgs[POSITIONS]) + isnan(cgs[VELOCITIES]) + isnan(cgs[MASSES]);
    if (missing == 1 || missing == 2) {
        h5_refuse(file, bad_input("its units of length, velocity and mass are not all there: they "
                                  "are %g, %g and %g",
                                  cgs[POSITIONS], cgs[VELOCITIES], cgs[MASSES]));
    }
}

static double unit_of(UnitsKind kind, Quantity quantity)
{
    const Units *units = &UNITS[kind];
    return quantity == POSITIONS    ? units->length_cm
           : quantity == VELOCITIES ? units->velocity_cm_per_s
                                    : units->mass_g;
}

/* monofonIC writes Mpc/h, and says only that the file is its own. */
static UnitsKind usual_units(H5File *file)
{
    char code[32] = "";
    if (h5_has_attribute(file, "ICs_parameters", "Code")) {
        h5_read_text(file, "ICs_parameters", "Code", code, sizeof code);
    }
    return strstr(code, "monofonIC") ? UNITS_GADGET_MPC : UNITS_GADGET;
}

/* In a form of the file's own, beside the datasets. */
static bool speaks_of_units(H5File *file)
{
    bool found = h5_has(file, "Units") || h5_has(file, "units");
    for (int n = 0; n < COUNT_OF(UNIT_KEYS); n++) {
        found |= h5_has_attribute(file, "Header", UNIT_KEYS[n]) ||
                 h5_has_attribute(file, "/", UNIT_KEYS[n]);
    }
    return found;
}

/* Without --units, a script that states units in words must state all three. */
static Status check_unit_texts(H5File *file, const Dialect *dialect)
{
    const Scaling *stated = dialect->of_datasets;
    if (dialect->has_unknown_unit || (isnan(stated[POSITIONS].cgs) && speaks_of_units(file))) {
        return bad_input(
            "states units in words that are not known; say what the numbers mean with --units");
    }
    for (Quantity q = 0; dialect->has_known_unit && q < IDS; q++) {
        if (isnan(stated[q].cgs)) {
            return bad_input(
                "its datasets state some units, but none of %s; give the --units that has that one",
                QUANTITY_NAMES[q]);
        }
    }
    return OK;
}

/* Of a file whose header has no units. --units gives those that its datasets lack, and with `nbody`
 * all numbers are taken as they stand. */
static void resolve_unit_texts(H5File *file, bool is_cosmological, int wanted, Dialect *dialect)
{
    Scaling *stated = dialect->of_datasets;
    h5_refuse(file, wanted < 0 ? check_unit_texts(file, dialect) : OK);
    if (!dialect->has_known_unit) {
        return;
    }
    for (Quantity q = 0; q < IDS; q++) {
        if (wanted == UNITS_NBODY) {
            stated[q] = (Scaling){NAN, NAN, NAN};
        } else if (wanted > UNITS_NBODY) {
            stated[q].cgs = or_else(stated[q].cgs, unit_of(wanted, q));
        }
    }
    if (!is_cosmological && contradict(stated[POSITIONS].h_power, stated[MASSES].h_power)) {
        h5_refuse(file, bad_input("only one of its lengths and masses is over h; convert that one, "
                                  "or give --units nbody and --G"));
    }
}

/* The datasets' attributes take precedence, then the header, then the code's convention: SWIFT
 * has no h and peculiar velocities, and GIZMO's Unit..._In_CGS have h divided out. */
static void read_scalings(H5File *file, Dialect *dialect, Scaling scalings[IDS])
{
    double cgs[IDS];
    read_header_units(file, cgs);
    bool is_gizmo =
        isnan(FIND(file, "UnitLength_in_cm")) && !isnan(FIND(file, "UnitLength_In_CGS"));
    UnitsKind usual = usual_units(file);
    dialect->caveats.states_no_units = usual == UNITS_GADGET;
    for (Quantity q = 0; q < IDS; q++) {
        Scaling habit = {cgs[q], dialect->is_swift && q == VELOCITIES ? 0 : GADGETS[q].a_power,
                         dialect->is_swift || is_gizmo ? 0 : GADGETS[q].h_power};
        scalings[q] = completed(dialect->of_datasets[q], habit);
        dialect->caveats.states_no_units &= isnan(scalings[q].cgs);
        scalings[q].cgs = or_else(scalings[q].cgs, unit_of(usual, q));
        if (!(scalings[q].cgs > 0)) {
            h5_refuse(file, bad_input("its unit of %s is not above zero", QUANTITY_NAMES[q]));
        } else if (!is_gizmo && contradict(cgs[q], scalings[q].cgs)) {
            h5_refuse(file, bad_input("its unit of %s is %g in cgs, but its datasets say %g",
                                      QUANTITY_NAMES[q], cgs[q], scalings[q].cgs));
        }
    }
}

/* GADGET-4's Hubble constant is Hubble times HubbleParam, and only the second divides its units. */
static void find_whole_hubble(H5File *file, Scaling scalings[IDS], Cosmology *cosmology)
{
    const Units *large = &UNITS[UNITS_GADGET_MPC];
    double ratio = FIND(file, "Hubble") / 100 * (large->length_cm / scalings[POSITIONS].cgs) *
                   (scalings[VELOCITIES].cgs / large->velocity_cm_per_s);
    if (ratio > 0 && !is_near(ratio, 1)) {
        for (Quantity q = 0; q < IDS; q++) {
            scalings[q].cgs *= pow(ratio, -scalings[q].h_power);
        }
        cosmology->hubble *= ratio;
    }
}

/* What a number must be multiplied by to carry GADGET's factors. */
typedef struct {
    double of_a;
    double of_h;
} Factors;

static void find_factors(H5File *file, const BodyHeader *header, const Scaling scalings[IDS],
                         Factors factors[IDS])
{
    double a = header->is_comoving ? header->time : 1 / (1 + header->redshift);
    for (Quantity q = 0; q < IDS; q++) {
        factors[q] =
            (Factors){pow(a, scalings[q].a_power - GADGETS[q].a_power),
                      pow(header->cosmology.hubble, scalings[q].h_power - GADGETS[q].h_power)};
        if (isnan(factors[q].of_h)) {
            h5_refuse(file, bad_input("is cosmological, and its units need an h that it lacks"));
        }
    }
}

/* Without the factor of a. A unit that is the wanted one but for a constant's last digits counts as
 * that, with h or without. */
static double scale_to(UnitsKind kind, Quantity quantity, Scaling scaling, Factors factors)
{
    double ratio = scaling.cgs / unit_of(kind, quantity);
    return is_near(ratio, 1)                  ? factors.of_h
           : is_near(ratio * factors.of_h, 1) ? 1
                                              : ratio * factors.of_h;
}

/* A comoving run needs named units. Any other run keeps the file's numbers. */
static UnitsKind choose_units(const Scaling scalings[IDS], bool is_cosmological)
{
    for (UnitsKind kind = UNITS_GADGET; !is_cosmological && UNITS_NAMES[kind]; kind++) {
        bool fits = true;
        for (Quantity q = 0; q < IDS; q++) {
            fits &= is_near(scalings[q].cgs, unit_of(kind, q));
        }
        if (fits) {
            return kind;
        }
    }
    bool is_large = scalings[POSITIONS].cgs > UNITS[UNITS_GADGET_MPC].length_cm / 10;
    return !is_cosmological ? UNITS_NBODY : is_large ? UNITS_GADGET_MPC : UNITS_GADGET;
}

/* In the file's numbers; NaN if it follows from the units, for which GADGET's parameter is 0. The
 * misspelling is that of older versions of GIZMO. SWIFT's is in its internal units, which need not
 * be the snapshot's. */
static double read_gravity(H5File *file, const Scaling scalings[IDS])
{
    static const char GROUP[] = "InternalCodeUnits";
    double length = h5_find_number(file, GROUP, "Unit length in cgs (U_L)");
    double velocity = length / h5_find_number(file, GROUP, "Unit time in cgs (U_t)");
    double mass = h5_find_number(file, GROUP, "Unit mass in cgs (U_M)");
    double scale = scales_of_gravity((Scales){length / scalings[POSITIONS].cgs,
                                              velocity / scalings[VELOCITIES].cgs,
                                              mass / scalings[MASSES].cgs});
    double stated = or_else(
        h5_find_number(file, "PhysicalConstants/InternalUnits", "newton_G") * or_else(scale, 1),
        FIND(file, "GravityConstantInternal", "Gravitational_Constant_In_Code_Units",
             "Gravitational_Constant_In_Code_Inits"));
    return stated > 0 ? stated : NAN;
}

static void convert(const Scaling scalings[IDS], const Factors factors[IDS], BodyHeader *header,
                    Scales *scales)
{
    bool keeps_numbers = header->units == UNITS_NBODY;
    double scale[IDS];
    for (Quantity q = 0; q < IDS; q++) {
        scale[q] = keeps_numbers ? scalings[q].cgs / unit_of(UNITS_SI, q)
                                 : scale_to(header->units, q, scalings[q], factors[q]);
    }
    double of_gravity =
        scales_of_gravity((Scales){scale[POSITIONS], scale[VELOCITIES], scale[MASSES]});
    if (keeps_numbers) {
        header->gravity = or_else(header->gravity, UNITS[UNITS_SI].gravity / of_gravity);
        return;
    }
    header->gravity *= of_gravity;
    *scales = (Scales){scale[POSITIONS] * factors[POSITIONS].of_a,
                       scale[VELOCITIES] * factors[VELOCITIES].of_a,
                       scale[MASSES] * factors[MASSES].of_a};
    body_header_scale_lengths(header, scales->length);
}

void gadget_hdf5_resolve_units(H5File *file, bool is_cosmological, int wanted, BodyHeader *header,
                               Dialect *dialect)
{
    Scaling scalings[IDS];
    Factors factors[IDS] = {{1, 1}, {1, 1}, {1, 1}};
    Caveats *caveats = &dialect->caveats;
    if (isnan(header_length_unit(file))) {
        resolve_unit_texts(file, is_cosmological, wanted, dialect);
    }
    read_scalings(file, dialect, scalings);
    header->gravity = read_gravity(file, scalings);
    header->gravity = or_else(header->gravity, caveats->states_no_units ? FIND(file, "G") : NAN);
    caveats->lacks_factors =
        dialect->is_swift && (isnan(FIND(file, "Scale-factor")) || isnan(header->cosmology.hubble));
    if (is_cosmological && !caveats->lacks_factors) {
        if (!caveats->states_no_units) {
            find_whole_hubble(file, scalings, &header->cosmology);
        }
        find_factors(file, header, scalings, factors);
    }
    bool follows_user = wanted > UNITS_NBODY && !caveats->states_no_units;
    header->units = follows_user ? wanted : (int)choose_units(scalings, is_cosmological);
    convert(scalings, factors, header, &dialect->scales);
    if (!is_cosmological) {
        header->time *= dialect->scales.length / dialect->scales.velocity;
    }
}
