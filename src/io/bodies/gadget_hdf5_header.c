#include "io/bodies/gadget_hdf5_header.h"

#include "io/bodies/gadget_part.h"
#include "io/hdf5/h5_input.h"

/* Sides may have been stored as floats. */
static const double SAME_SIDE = 1e-6;

static const char *const GROUPS[] = {"Header",      "Units", "Parameters", "Cosmology",
                                     "RuntimePars", "/",     NULL};

double gadget_hdf5_find(H5File *file, const char *const *names)
{
    for (; *names; names++) {
        for (const char *const *group = GROUPS; *group; group++) {
            if (h5_has_attribute(file, *group, *names)) {
                return h5_find_number(file, *group, *names);
            }
        }
    }
    return NAN;
}

void gadget_hdf5_check_no_bodies(H5File *file, int type)
{
    char name[64];
    snprintf(name, sizeof name, "/PartType%d/Coordinates", type);
    if (!h5_has(file, name)) {
        return;
    }
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, name, H5P_DEFAULT), name);
    hid_t space = h5_checked(file, H5Dget_space(dataset), name);
    if (H5Sget_simple_extent_npoints(space) > 0) {
        h5_refuse(file, bad_input("has %s, but its NumPart_ThisFile counts no bodies of that type; "
                                  "correct that count",
                                  name));
    }
    H5Sclose(space);
    H5Dclose(dataset);
}

Dialect gadget_hdf5_dialect(H5File *file)
{
    Scaling unstated = {NAN, NAN, NAN};
    return (Dialect){.is_swift = !isnan(FIND(file, "Scale-factor", "Unit length in cgs (U_L)")),
                     .of_datasets = {unstated, unstated, unstated},
                     .scales = UNSCALED};
}

/* 1 or 0; NaN if the file does not say. /Config lists how the code was compiled: AREPO is periodic
 * unless told otherwise, and GADGET-4 only if told so. */
static double read_periodicity(H5File *file)
{
    if (h5_has_attribute(file, "Config", "GRAVITY_NOT_PERIODIC")) {
        return 0;
    }
    double stated = FIND(file, "InitialConditions:periodic", "PeriodicBoundariesOn");
    if (!isnan(stated) || !h5_has(file, "Config")) {
        return stated;
    }
    return h5_has_attribute(file, "Config", "PERIODIC") ||
           h5_has_attribute(file, "Config", "VORONOI") ||
           h5_has_attribute(file, "Parameters", "SofteningTypeOfPartType0");
}

/* AREPO and GADGET-4 give one side, and stretch it or leave an axis open when they are compiled. */
static bool is_stretched(H5File *file)
{
    bool found = h5_has_attribute(file, "Config", "GRAVITY_TALLBOX");
    for (const char *axis = "XYZ"; *axis; axis++) {
        char factor[16];
        char halvings[16];
        snprintf(factor, sizeof factor, "LONG_%c", *axis);
        snprintf(halvings, sizeof halvings, "LONG_%c_BITS", *axis);
        found |= or_else(h5_find_number(file, "Config", factor), 1) != 1 ||
                 or_else(h5_find_number(file, "Config", halvings), 0) != 0;
    }
    return found;
}

static void read_box(H5File *file, BodyHeader *header, Caveats *caveats)
{
    double sides[3] = {0};
    int count = h5_find_numbers(file, "Header", "BoxSize", 3, sides);
    double periodicity = read_periodicity(file);
    if (periodicity == 0) {
        return;
    }
    double spread = fmax(fabs(sides[1] - sides[0]), fabs(sides[2] - sides[0]));
    caveats->box_is_oblong =
        (count > 1 && spread > SAME_SIDE * fabs(sides[0])) || is_stretched(file);
    caveats->box_may_be_stale = isnan(periodicity);
    header->box = caveats->box_is_oblong ? 0 : sides[0];
}

static void read_cosmology(H5File *file, BodyHeader *header)
{
    double parts = FIND(file, "Omega_cdm") + or_else(FIND(file, "Omega_b"), 0);
    header->cosmology = cosmology_as_stated(
        or_else(FIND(file, "Omega0", "Omega_Matter", "Omega_m"), parts),
        FIND(file, "OmegaLambda", "Omega_Lambda", "Omega_lambda"), FIND(file, "HubbleParam", "h"));
    double light = or_else(FIND(file, "Omega_g"), 0) + or_else(FIND(file, "Omega_ur"), 0);
    light = light > 0 ? light : cosmology_implied_radiation(header->cosmology);
    header->background = (Background){
        or_else(FIND(file, "w_0", "DarkEnergyConstantW", "DarkEnergyParam"), -1),
        or_else(FIND(file, "w_a"), 0), or_else(FIND(file, "Omega_r", "Omega_Radiation"), light),
        or_else(FIND(file, "Omega_nu_0"), 0)};
}

/* Only the newer codes say outright whether a file is cosmological. At redshift 0, a power of a on
 * its coordinates settles that too. */
static bool read_epoch(H5File *file, BodyHeader *header, Scaling of_positions)
{
    header->time = or_else(h5_find_number(file, "Header", "Time"), 0);
    double flag = FIND(file, "ComovingIntegrationOn", "Cosmological run");
    if (flag == 0) {
        return false;
    }
    read_cosmology(file, header);
    header->redshift = or_else(h5_find_number(file, "Header", "Redshift"), 0);
    header->is_comoving = !isnan(flag) || (header->redshift == 0 && of_positions.a_power == 1 &&
                                           body_header_seems_comoving(header));
    if (header->is_comoving || header->redshift > 0) {
        header->time = or_else(FIND(file, "Scale-factor", "ExpansionFactor"), header->time);
    }
    if (header->is_comoving) {
        header->redshift = header->time > 0 ? redshift_of(header->time) : NAN;
    }
    return body_header_seems_comoving(header);
}

static bool has_external_field(H5File *file)
{
    static const char *const SWITCHES[] = {"EXTERNALGRAVITY", "STATICNFW", "STATICHQ", "STATICISO"};
    bool found = h5_find_number(file, "Policy", "external gravity") > 0; /* SWIFT's */
    for (int s = 0; s < COUNT_OF(SWITCHES); s++) {
        found |= h5_has_attribute(file, "Config", SWITCHES[s]);
    }
    return found;
}

bool gadget_hdf5_read_header(H5File *file, BodyHeader *header, Dialect *dialect)
{
    double dimensions = h5_has_attribute(file, "Config", "ONEDIMS") ? 1
                        : h5_has_attribute(file, "Config", "TWODIMS")
                            ? 2
                            : or_else(h5_find_number(file, "Header", "Dimension"), 3);
    if (dimensions != 3) {
        h5_refuse(file, bad_input("is of a run in %g dimensions, not 3", dimensions));
    }
    if (h5_find_number(file, "Header", "Flag_IC_Info") == UNFINISHED_ICS) {
        h5_refuse(file, gadget_unfinished_ics());
    }
    read_box(file, header, &dialect->caveats);
    header->unfollowed[UNFOLLOWED_EXTERNAL_FIELD] = has_external_field(file);
    header->unfollowed[UNFOLLOWED_DARK_ENERGY_TABLE] =
        h5_has_attribute(file, "Parameters", "DarkEnergyFile");
    return read_epoch(file, header, dialect->of_datasets[POSITIONS]);
}
