#include "io/bodies/body_header.h"

#include "base/quantity.h"
#include "io/options/option.h"
#include "nbody/units.h"

#include <math.h>

Cosmology cosmology_as_stated(double omega_matter, double omega_lambda, double hubble)
{
    bool has_omegas = omega_matter > 0 && isfinite(omega_matter + omega_lambda);
    return (Cosmology){has_omegas ? omega_matter : NAN, has_omegas ? omega_lambda : NAN,
                       hubble > 0 && isfinite(hubble) ? hubble : NAN};
}

bool background_is_plain(Background background)
{
    return background.w0 == -1 && background.wa == 0 && background.omega_radiation == 0 &&
           background.omega_neutrinos == 0;
}

/* monofonIC takes its radiation out of Omega_Lambda. Omega h^2 is 2.47e-5 for photons alone, and
 * 4.18e-5 with three massless neutrinos. Omegas that were typed with four decimals may miss 1 too.
 */
double cosmology_implied_radiation(Cosmology cosmology)
{
    double rest = 1 - cosmology.omega_matter - cosmology.omega_lambda;
    double physical = rest * cosmology.hubble * cosmology.hubble;
    bool is_typed = fabs(remainder(rest, 1e-4)) < 2e-7;
    return physical > 2.3e-5 && physical < 5e-5 && !is_typed ? rest : 0;
}

void body_header_forget_background(BodyHeader *header)
{
    header->background = PLAIN_BACKGROUND;
    header->unfollowed[UNFOLLOWED_NEUTRINO_BODIES] = false;
    header->unfollowed[UNFOLLOWED_DARK_ENERGY_TABLE] = false;
}

bool body_header_is_followed(const BodyHeader *header)
{
    bool is_followed = background_is_plain(header->background);
    for (Unfollowed kind = 0; kind < UNFOLLOWED_KINDS; kind++) {
        is_followed &= !header->unfollowed[kind];
    }
    return is_followed;
}

double redshift_of(double scale_factor)
{
    double redshift = 1 / scale_factor - 1;
    double short_form = round_to_digits(redshift, 10);
    return 1 / (1 + short_form) == scale_factor ? short_form : redshift;
}

BodyHeader body_header_blank(void)
{
    return (BodyHeader){.units = UNITS_NBODY,
                        .gravity = NAN,
                        .softening = NAN,
                        .cosmology = {NAN, NAN, NAN},
                        .background = PLAIN_BACKGROUND};
}

Status body_header_complete(BodyHeader *header, const char *units)
{
    static const Option UNITS_OPTION = {.type = OPTION_CHOICE, .choices = UNITS_NAMES};
    TRY(status_at(option_parse(&UNITS_OPTION, units, &header->units), "Slabwise/Units"));
    if (!isfinite(header->time) || !(header->gravity > 0 && isfinite(header->gravity)) ||
        !(header->softening >= 0 && isfinite(header->softening))) {
        return bad_input("its Time, G or Softening is out of range");
    }
    const Cosmology *cosmology = &header->cosmology;
    header->is_comoving = !isnan(cosmology->omega_matter);
    if (!(header->box >= 0 && isfinite(header->box)) ||
        (header->is_comoving &&
         !(header->time > 0 && cosmology->omega_matter > 0 && cosmology->hubble > 0 &&
           isfinite(cosmology->omega_matter + cosmology->omega_lambda + cosmology->hubble)))) {
        return bad_input("its box or its cosmology is out of range");
    }
    header->redshift = header->is_comoving ? redshift_of(header->time) : 0;
    for (int type = 0; type < BODY_TYPES; type++) {
        if (header->of_type[type] < 0 || header->of_type[type] > INT64_MAX / 64) {
            return bad_input("its number of bodies of type %d is out of range", type);
        }
        if (!(header->softening_of_type[type] >= 0 && isfinite(header->softening_of_type[type]))) {
            return bad_input("its softening of type %d is out of range", type);
        }
        header->count += header->of_type[type];
    }
    return OK;
}

bool body_header_has_scale_factor(const BodyHeader *header)
{
    return header->time > 0 && fabs(header->time * (1 + header->redshift) - 1) < NOTABLE_MISMATCH;
}

/* At redshift 0, only the rest of a header shows that it is cosmological. */
bool body_header_seems_comoving(const BodyHeader *header)
{
    return header->is_comoving || header->redshift > 0 ||
           (header->box > 0 && header->cosmology.omega_matter > 0 &&
            body_header_has_scale_factor(header));
}

bool body_header_is_surely_comoving(const BodyHeader *header)
{
    return header->is_comoving || (header->redshift > 0 && body_header_has_scale_factor(header));
}

void body_header_scale_lengths(BodyHeader *header, double factor)
{
    header->box *= factor;
    header->softening *= factor;
    for (int type = 0; type < BODY_TYPES; type++) {
        header->softening_of_type[type] *= factor;
    }
}

Range body_header_type_range(const BodyHeader *header, int type)
{
    Range range = {0, header->of_type[type]};
    for (int earlier = 0; earlier < type; earlier++) {
        range.first += header->of_type[earlier];
    }
    return range;
}

Softenings body_header_softenings(const BodyHeader *header)
{
    Softenings softenings;
    for (int type = 0; type < BODY_TYPES; type++) {
        softenings.length[type] =
            header->softens_by_type ? header->softening_of_type[type] : header->softening;
        softenings.end[type] = range_end(body_header_type_range(header, type));
    }
    return softenings;
}

SofteningText body_header_describe_softening(const BodyHeader *header)
{
    SofteningText all;
    snprintf(all.text, sizeof all.text, "%s", format_real(header->softening).text);
    for (int type = 0, used = 0; header->softens_by_type && type < BODY_TYPES; type++) {
        if (header->of_type[type] > 0) {
            used +=
                snprintf(all.text + used, sizeof all.text - (size_t)used, "%s%d:%s",
                         used ? "," : "", type, format_real(header->softening_of_type[type]).text);
        }
    }
    return all;
}
