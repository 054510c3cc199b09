#include "nbody/box_fit.h"

static const double GROSS_MISMATCH = 0.05;

/* In boxes. Initial conditions may reach a little past the edges. */
static const double WIDEST_EXTENT = 1.5;

static Status check_mass(Log *log, Gravity gravity, double mass)
{
    if (gravity.box > 0 && !isnormal(mass)) {
        return bad_input("a periodic box needs a total mass above zero, not %g", mass);
    }
    if (!expansion_is_on(gravity.expansion)) {
        return OK;
    }
    double omega = gravity.expansion.cosmology.omega_matter;
    double ratio = mass / expansion_mass(gravity.expansion, gravity.constant, gravity.box);
    if (fabs(ratio - 1) <= NOTABLE_MISMATCH) {
        return OK;
    }
    Status mismatch =
        bad_input("the masses contradict the box or the cosmology: a mass of %.6g in a box of %g "
                  "makes Omega_m %.4g, not %g; that would need a box of %.5g. Check --box, --units "
                  "and --omega-m",
                  mass, gravity.box, ratio * omega, omega, gravity.box * cbrt(ratio));
    if (fabs(ratio - 1) > GROSS_MISMATCH && !gravity.is_only_evaluated) {
        return mismatch;
    }
    log_warning(log, "%s", mismatch->message);
    status_free(mismatch);
    return OK;
}

/* The mass comes first: a box in the wrong unit fails both, and that says more. */
Status box_fit_mass(Log *log, Gravity gravity, double mass)
{
    TRY(check_mass(log, gravity, mass));
    return gravity.box > 0 && gravity.softening > gravity.box
               ? bad_input("--softening %g is larger than the box, %g", gravity.softening,
                           gravity.box)
               : OK;
}

Status box_fit_extent(World *world, Gravity gravity, const Bodies *bodies)
{
    if (gravity.box == 0) {
        return OK;
    }
    double ends[2][3] = {{-INFINITY, -INFINITY, -INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int64_t i = 0; i < 3 * bodies->range.count; i++) {
        ends[0][i % 3] = fmax(ends[0][i % 3], bodies->position[i]);
        ends[1][i % 3] = fmax(ends[1][i % 3], -bodies->position[i]);
    }
    TRY(world_max_real(world, &ends[0][0], 6));
    double extent = 0;
    for (int axis = 0; axis < 3; axis++) {
        extent = fmax(extent, ends[0][axis] + ends[1][axis]);
    }
    if (extent > WIDEST_EXTENT * gravity.box) {
        log_warning(&world->log,
                    "the bodies span %.4g, and are wrapped into a periodic box of %g; for an "
                    "isolated system, give --gravity direct",
                    extent, gravity.box);
    }
    return OK;
}
