#include "nbody/spectrum.h"

#include "base/quadrature.h"
#include "nbody/cosmology.h"

#include <math.h>
#include <stdlib.h>

/* Waves outside these add under 0.1% to sigma8. */
static const double SIGMA8_LEAST_WAVE = 0.01;
static const double SIGMA8_MOST_WAVE = 2;

/* Linear in the logarithms. */
static double interpolate(const Power *table, double wave)
{
    const PowerRow *low = table->rows;
    const PowerRow *high = low + table->count - 1;
    if (wave < low->wave || wave > high->wave) {
        return 0;
    }
    while (high - low > 1) {
        const PowerRow *middle = low + (high - low) / 2;
        *(middle->wave <= wave ? &low : &high) = middle;
    }
    return low->power *
           pow(high->power / low->power, log(wave / low->wave) / log(high->wave / low->wave));
}

double spectrum_at(const Spectrum *spectrum, double wave)
{
    return spectrum->scale * (spectrum->table.rows
                                  ? interpolate(&spectrum->table, wave)
                                  : pow(wave, spectrum->index) *
                                        pow(eisenstein_hu_transfer(&spectrum->fit, wave), 2));
}

static double spectrum_sigma8(const Spectrum *spectrum)
{
    enum { INTERVALS = 4096 };
    const double least = 1e-4;
    const double step = log(100 / least) / INTERVALS;
    double sum = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double wave = least * exp(i * step);
        double x = 8 * wave;
        double window = 3 * (sin(x) - x * cos(x)) / pow(x, 3);
        sum += simpson_weight(i, INTERVALS) * pow(wave, 3) * spectrum_at(spectrum, wave) * window *
               window;
    }
    return sqrt(sum * step / (2 * M_PI * M_PI));
}

static bool covers(const Power *table, double least, double most)
{
    return table->rows[0].wave <= least && table->rows[table->count - 1].wave >= most;
}

void spectrum_introduce(Log *log, const Spectrum *spectrum)
{
    if (!spectrum->is_normalised &&
        !covers(&spectrum->table, SIGMA8_LEAST_WAVE, SIGMA8_MOST_WAVE)) {
        log_note(log, "The linear spectrum covers too little of k to give its sigma8");
        return;
    }
    double sigma8 = spectrum_sigma8(spectrum);
    log_note(log, "The linear spectrum has sigma8 = %.4g today", sigma8);
    if (!spectrum->is_normalised && (sigma8 < 0.5 || sigma8 > 1.3)) {
        log_warning(log,
                    "the table's sigma8 is far from the usual 0.8. Is it P(k) in (Mpc/h)^3, and "
                    "today's? For one from another redshift, give --sigma8");
    }
}

static Status check_cover(const char *path, const Power *table, double least, double most,
                          const char *user)
{
    double first = table->rows[0].wave;
    double last = table->rows[table->count - 1].wave;
    return covers(table, least, most)
               ? OK
               : bad_input("%s: covers k from %.4g to %.4g h/Mpc, but %s k from %.4g to %.4g", path,
                           first, last, user, least, most);
}

static Status read_table(SpectrumRecipe recipe, Cosmology cosmology, double least, double most,
                         Spectrum *spectrum)
{
    Power *table = &spectrum->table;
    TRY(power_read(recipe.table, table));
    TRY(check_cover(recipe.table, table, least, most, "this box and number of bodies need"));
    spectrum->scale = pow(cosmology_growth(cosmology, 1).first /
                              cosmology_growth(cosmology, 1 / (1 + table->redshift)).first,
                          2);
    return isnan(recipe.sigma8) ? OK
                                : check_cover(recipe.table, table, SIGMA8_LEAST_WAVE,
                                              SIGMA8_MOST_WAVE, "--sigma8 needs");
}

Status spectrum_make(SpectrumRecipe recipe, Cosmology cosmology, double least, double most,
                     Spectrum *spectrum)
{
    *spectrum =
        (Spectrum){.index = recipe.index, .scale = 1, .is_normalised = !isnan(recipe.sigma8)};
    TRY(cosmology_check(cosmology, 1));
    if (*recipe.table) {
        TRY(read_table(recipe, cosmology, least, most, spectrum));
    } else {
        spectrum->fit = eisenstein_hu_make(cosmology, recipe.omega_baryons);
    }
    if (spectrum->is_normalised) {
        spectrum->scale *= pow(recipe.sigma8 / spectrum_sigma8(spectrum), 2);
    }
    return isnormal(spectrum->scale)
               ? OK
               : bad_input("the spectrum cannot be brought to --sigma8 %g", recipe.sigma8);
}

void spectrum_free(Spectrum *spectrum)
{
    free(spectrum->table.rows);
    *spectrum = (Spectrum){0};
}
