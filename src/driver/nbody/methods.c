#include "driver/nbody/methods.h"

#include "driver/nbody/box.h"
#include "nbody/integrate/individual.h"

static const double LEAST_ETA = 1e-8;

static bool is_direct(const NbodySettings *settings)
{
    return settings->gravity == GRAVITY_AUTO || settings->gravity == GRAVITY_DIRECT;
}

static bool are_point_masses(const NbodySettings *settings, const BodyHeader *header)
{
    return !box_is_periodic(settings, header) && !nbody_is_softened(settings, header);
}

bool methods_need_masses(const NbodySettings *settings, const BodyHeader *header)
{
    const Integrator *given = INTEGRATORS[settings->integrator];
    return (given && integrator_is_adaptive(given)) ||
           (settings->steps != 0 && are_point_masses(settings, header));
}

static int choose_integrator(const NbodySettings *settings, const BodyHeader *header,
                             int64_t massive)
{
    if (!are_point_masses(settings, header) || !isnan(settings->dt) || !is_direct(settings) ||
        settings->precision == CHOICE_SINGLE || settings->steps == 0 ||
        settings->time_steps == TIME_STEPS_FIXED) {
        return INTEGRATOR_LEAPFROG;
    }
    return massive <= FEW_MASSIVE ? INTEGRATOR_RADAU : INTEGRATOR_HERMITE;
}

static Status resolve_eta(Log *log, NbodySettings *settings, const Integrator *integrator)
{
    if (!integrator_is_adaptive(integrator)) {
        if (!isnan(settings->eta)) {
            log_warning(log, "--eta is ignored with a fixed step; it is for --time-steps "
                             "individual, and for --integrator hermite or radau");
        }
        settings->eta = NAN;
        return OK;
    }
    if (settings->eta < LEAST_ETA) {
        return bad_input("--eta %g is below %g, where rounding would set the steps", settings->eta,
                         LEAST_ETA);
    }
    settings->eta = isnan(settings->eta) ? integrator->usual_eta : settings->eta;
    return OK;
}

static Status check_integrator(const NbodySettings *settings, const BodyHeader *header)
{
    const Integrator *integrator = INTEGRATORS[settings->integrator];
    const char *name = INTEGRATOR_NAMES[settings->integrator];
    if (integrator->needs_direct_double && !is_direct(settings)) {
        return bad_input("--integrator %s needs --gravity direct", name);
    }
    if (!integrator->takes_boxes && box_is_periodic(settings, header)) {
        return bad_input("--integrator %s has open boundaries, but the run is periodic or "
                         "cosmological; use leapfrog, or --box none for an isolated system",
                         name);
    }
    return integrator->needs_direct_double && settings->precision == CHOICE_SINGLE
               ? bad_input("--integrator %s needs --precision double", name)
               : OK;
}

Status methods_resolve(NbodySettings *settings, const BodyHeader *header, SystemSpec *spec)
{
    int64_t massive = spec->bodies - spec->massless;
    if (settings->integrator == INTEGRATOR_AUTO) {
        settings->integrator = choose_integrator(settings, header, massive);
    }
    TRY(check_integrator(settings, header));
    spec->integrator = INTEGRATORS[settings->integrator];
    if (spec->integrator->needs_direct_double) {
        settings->gravity = GRAVITY_DIRECT;
        settings->precision = CHOICE_DOUBLE;
    }
    double pairs = (double)massive * (double)spec->bodies;
    if (settings->gravity == GRAVITY_AUTO && spec->massless > 0 &&
        pairs <= (double)MOST_DIRECT_BODIES * MOST_DIRECT_BODIES / 2) {
        settings->gravity = GRAVITY_DIRECT;
    }
    return integrator_check_count(*spec);
}

static Status resolve_leapfrog(NbodySettings *settings, const BodyHeader *header, SystemSpec *spec)
{
    bool is_softened = header->softening > 0;
    bool has_levels = spec->gravity.solver->seconds != NULL;
    if (settings->time_steps == TIME_STEPS_AUTO) {
        bool is_free = isnan(settings->dt) && settings->steps < 0;
        settings->time_steps =
            is_free && is_softened && has_levels ? TIME_STEPS_INDIVIDUAL : TIME_STEPS_FIXED;
    }
    if (settings->time_steps == TIME_STEPS_FIXED) {
        return OK;
    }
    spec->integrator = &INDIVIDUAL_INTEGRATOR;
    if (!has_levels) {
        return bad_input("--gravity %s takes only fixed steps", GRAVITY_NAMES[settings->gravity]);
    }
    return is_softened
               ? OK
               : bad_input(
                     "--time-steps individual needs a softening length for every type; %s",
                     header->box > 0
                         ? "give --softening"
                         : "point masses get their own steps from --integrator hermite or radau");
}

Status methods_resolve_steps(Log *log, NbodySettings *settings, const BodyHeader *header,
                             SystemSpec *spec)
{
    if (settings->integrator == INTEGRATOR_LEAPFROG) {
        TRY(resolve_leapfrog(settings, header, spec));
    } else if (settings->time_steps == TIME_STEPS_FIXED) {
        return bad_input(
            "--time-steps fixed is for the leapfrog, and --integrator %s chooses its own",
            INTEGRATOR_NAMES[settings->integrator]);
    }
    TRY(resolve_eta(log, settings, spec->integrator));
    spec->eta = isnan(settings->eta) ? 0 : settings->eta;
    return OK;
}
