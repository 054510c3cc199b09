/* The Plummer-equivalent softening lengths that a file's parameters state. */
#include "io/bodies/gadget_hdf5_header.h"

#include "io/hdf5/h5_input.h"

/* GADGET's cubic spline is Newtonian from this many Plummer-equivalent lengths on. */
static const double SPLINE_EXTENT = 2.8;

enum { GAS = 0, SWIFT_DARK = 1, SWIFT_BACKGROUND = 2, GIZMO_CUBIC_SPLINE = 3 };

/* NaN where it is not stated. */
typedef struct {
    double comoving; /* or the only one, without expansion */
    double most_physical;
} Softening;

static double find_numbered(H5File *file, const char *stem, double number)
{
    char name[64];
    snprintf(name, sizeof name, "%s%g", stem, number);
    return FIND(file, name);
}

/* GADGET-4 gives each type a class, and AREPO a softening type. GADGET-3 names the types. */
static Softening of_gadget(H5File *file, int type)
{
    static const char *const NAMES[] = {"Gas", "Halo", "Disk", "Bulge", "Stars", "Bndry"};
    double class = find_numbered(file, "SofteningClassOfPartType", type);
    if (!isnan(class)) {
        return (Softening){find_numbered(file, "SofteningComovingClass", class),
                           find_numbered(file, "SofteningMaxPhysClass", class)};
    }
    class = find_numbered(file, "SofteningTypeOfPartType", type);
    if (!isnan(class)) {
        return (Softening){find_numbered(file, "SofteningComovingType", class),
                           find_numbered(file, "SofteningMaxPhysType", class)};
    }
    char comoving[32];
    char physical[32];
    snprintf(comoving, sizeof comoving, "Softening%s", NAMES[type]);
    snprintf(physical, sizeof physical, "Softening%sMaxPhys", NAMES[type]);
    return (Softening){FIND(file, comoving), FIND(file, physical)};
}

/* Its parameters are in its internal units, which need not be the snapshot's. */
static Softening of_swift(H5File *file, int type, bool is_cosmological)
{
    static const char LENGTH[] = "Unit length in cgs (U_L)";
    double unit =
        or_else(h5_find_number(file, "InternalCodeUnits", LENGTH) / FIND(file, LENGTH), 1);
    bool is_dark = type == SWIFT_DARK || type == SWIFT_BACKGROUND;
    double comoving =
        FIND(file, is_dark ? "Gravity:comoving_DM_softening" : "Gravity:comoving_baryon_softening");
    double physical = FIND(file, is_dark ? "Gravity:max_physical_DM_softening"
                                         : "Gravity:max_physical_baryon_softening");
    return (Softening){unit * (is_cosmological ? comoving : physical), unit * physical};
}

static const char GIZMO_EXTENTS[] = "Fixed_ForceSoftening_Keplerian_Kernel_Extent";

/* GIZMO gives the kernels' extents as they were when it wrote the file. */
static Softening of_gizmo(H5File *file, int type)
{
    double extents[BODY_TYPES];
    int count = h5_find_numbers(file, "Header", GIZMO_EXTENTS, BODY_TYPES, extents);
    return (Softening){type < count ? extents[type] / SPLINE_EXTENT : NAN, NAN};
}

/* GIZMO does not say whether its gas is softened by the smoothing lengths. */
static bool may_have_adaptive_gas(H5File *file)
{
    return h5_has_attribute(file, "Config", "ADAPTIVE_HYDRO_SOFTENING") ||
           (h5_has_attribute(file, "Header", GIZMO_EXTENTS) &&
            h5_has(file, "PartType0/SmoothingLength"));
}

/* Whether the parameter is not the length of all bodies of the type. */
static bool is_superseded(H5File *file, const Dialect *dialect, int type)
{
    double by_mass = h5_find_number(file, "Config", "INDIVIDUAL_GRAVITY_SOFTENING"); /* a mask */
    return (dialect->is_swift && type == SWIFT_BACKGROUND) ||
           (type == GAS && may_have_adaptive_gas(file)) || fmod(ldexp(by_mass, -type), 2) >= 1 ||
           or_else(FIND(file, "Kernel_Function_ID"), GIZMO_CUBIC_SPLINE) != GIZMO_CUBIC_SPLINE;
}

static bool has_own_lengths(H5File *file, int type)
{
    char name[32];
    snprintf(name, sizeof name, "PartType%d/Softenings", type);
    return h5_has(file, name);
}

void gadget_hdf5_read_softening(H5File *file, bool is_cosmological, BodyHeader *header,
                                Dialect *dialect)
{
    double until = INFINITY;
    for (int type = 0; type < BODY_TYPES; type++) {
        Softening stated =
            dialect->is_swift ? of_swift(file, type, is_cosmological) : of_gadget(file, type);
        stated = isnan(stated.comoving) ? of_gizmo(file, type) : stated;
        double length = stated.comoving;
        if (is_cosmological && stated.most_physical > 0) {
            length = fmin(length, stated.most_physical * (1 + header->redshift));
            until = header->of_type[type] ? fmin(until, stated.most_physical / length) : until;
        }
        header->softens_by_type |= !isnan(stated.comoving) || has_own_lengths(file, type);
        header->softening_of_type[type] =
            isnan(stated.comoving) || is_superseded(file, dialect, type) ? NAN : length;
    }
    dialect->caveats.softening_until = isinf(until) ? 0 : until;
}
