#include "driver/nbody/background.h"

#include "nbody/cosmology/cosmology.h"

#include <math.h>

static const double MOST_CHANGE = 1e-3;

/* H / H0. Massive neutrinos count as smooth matter, which is the least that they do. */
static double rate_at(Cosmology cosmology, Background more, double a)
{
    double matter = cosmology.omega_matter + more.omega_neutrinos;
    double curvature = 1 - matter - more.omega_radiation - cosmology.omega_lambda;
    double dark = pow(a, -3 * (1 + more.w0 + more.wa)) * exp(3 * more.wa * (a - 1));
    return sqrt(((more.omega_radiation / a + matter) / a + curvature) / (a * a) +
                cosmology.omega_lambda * dark);
}

/* A linear wave: its amplitude D, and a^2 dD/dt in units of H0. */
typedef struct {
    double amplitude;
    double momentum;
} Wave;

/* By leapfrog steps in ln a, whose error is nearly the same in any two universes. */
static Wave evolve(Cosmology cosmology, Background more, Wave wave, double from, double to)
{
    enum { STEPS = 1000 };
    double step = log(to / from) / STEPS;
    for (int taken = 0; taken < STEPS; taken++) {
        double a = from * exp((taken + 0.5) * step);
        double dt = step / rate_at(cosmology, more, a);
        wave.amplitude += wave.momentum / (a * a) * dt / 2;
        wave.momentum += 1.5 * cosmology.omega_matter * wave.amplitude / a * dt;
        wave.amplitude += wave.momentum / (a * a) * dt / 2;
    }
    return wave;
}

Status background_check(const BodyHeader *header, double end)
{
    Background more = header->background;
    if (background_is_plain(more)) {
        return OK;
    }
    Cosmology cosmology = header->cosmology;
    double a = header->time;
    double last = fmax(end, fmax(1, 2 * a));
    Growth growth = cosmology_growth(cosmology, a);
    Wave start = {growth.first,
                  growth.first_rate * a * a * rate_at(cosmology, PLAIN_BACKGROUND, a)};
    Wave ours = evolve(cosmology, PLAIN_BACKGROUND, start, a, last);
    Wave stated = evolve(cosmology, more, start, a, last);
    double change = fmax(fabs(ours.amplitude / stated.amplitude - 1),
                         fabs(ours.momentum / stated.momentum - 1));
    if (change <= MOST_CHANGE) {
        return OK;
    }
    return bad_input("has dark energy, radiation or neutrinos that slabwise cannot yet follow (w_0 "
                     "%g, w_a %g, Omega_r %g, Omega_nu_0 %g), and the growth of structure would be "
                     "%.2g%% off; --steps 0 evaluates it%s",
                     more.w0, more.wa, more.omega_radiation, more.omega_neutrinos, 100 * change,
                     cosmology_implied_radiation(cosmology) > 0
                         ? ", and monofonIC makes files without radiation with ZeroRadiation = true"
                         : "");
}
