#include "driver/nbody/initial_spectrum.h"

#include "driver/nbody/spectrum_table.h"
#include "nbody/units.h"

/* Waves outside these add about 0.1% to sigma8. CLASS's tables end at 1 by default. */
static const double SIGMA8_LEAST_WAVE = 0.01;
static const double SIGMA8_MOST_WAVE = 0.95;

static bool gives_sigma8(const PowerTable *table)
{
    return power_table_covers(table, SIGMA8_LEAST_WAVE, SIGMA8_MOST_WAVE);
}

void spectrum_introduce(Log *log, const Spectrum *spectrum)
{
    if (!spectrum->is_normalised && !gives_sigma8(&spectrum->table)) {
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

static Status check_cover(const PowerTable *table, double least, double most, const char *user)
{
    double first = table->rows[0].wave;
    double last = table->rows[table->count - 1].wave;
    return power_table_covers(table, least, most)
               ? OK
               : bad_input("covers k from %.4g to %.4g h/Mpc, but %s k from %.4g to %.4g", first,
                           last, user, least, most);
}

/* A given sigma8 takes the place of the table's redshift and amplitude. */
static Status accept_table(SpectrumRecipe recipe, Cosmology cosmology, double least, double most,
                           const Power *file, Spectrum *spectrum)
{
    const PowerTable *table = &spectrum->table;
    TRY(check_cover(table, least, most, "this box and number of bodies need"));
    TRY(recipe.is_linear ? OK : spectrum_table_check_linear(file));
    if (spectrum->is_normalised) {
        return check_cover(table, SIGMA8_LEAST_WAVE, SIGMA8_MOST_WAVE, "--sigma8 needs");
    }
    TRY(spectrum_table_growth(file, cosmology, &spectrum->scale));
    return gives_sigma8(table) ? spectrum_table_check_amplitude(file, spectrum_sigma8(spectrum))
                               : OK;
}

/* Refuses a table that does not reach from `least` to `most` k, or does not suit the run. */
static Status spectrum_make(SpectrumRecipe recipe, Cosmology cosmology, double least, double most,
                            Spectrum *spectrum)
{
    *spectrum =
        (Spectrum){.index = recipe.index, .scale = 1, .is_normalised = !isnan(recipe.sigma8)};
    TRY(cosmology_check(cosmology, 1));
    if (*recipe.table) {
        Power file;
        Status status = spectrum_table_read(recipe.table, cosmology, &file);
        spectrum->table = file.table;
        TRY(status);
        TRY(status_at(accept_table(recipe, cosmology, least, most, &file, spectrum), "%s",
                      recipe.table));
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

Status lcdm_open(const BodyHeader *header, SpectrumRecipe recipe, int64_t seed, Lcdm *lcdm)
{
    double box_mpc = header->box * UNITS[header->units].length_parsecs / 1e6;
    TRY(lcdm_plan(header->count, box_mpc, seed, lcdm));
    return spectrum_make(recipe, header->cosmology, lcdm->least_wave, lcdm->most_wave,
                         &lcdm->spectrum);
}
