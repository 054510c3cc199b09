#include "io/bodies/power_notes.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "io/bodies/body_header.h"
#include "io/text/prose.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

typedef struct {
    double least;
    double most;
} Values;

static Values with_value(Values values, double value)
{
    return (Values){fmin(values.least, value), fmax(values.most, value)};
}

/* Adds the number after a key, as in "z = 2" or "redshift of 2", or those of a list in brackets.
 * The 2 of "z 2:P" numbers the next column. */
static Values add_values(Values values, const char *at)
{
    static const char *const LINKS[] = {" ", "\t", "=", ":",   "~",  "≈",
                                        "'", "\"", "[", "of ", "is "};
    const char *start = at;
    for (int l = 0; l < COUNT_OF(LINKS);) {
        bool is_link = strncmp(at, LINKS[l], strlen(LINKS[l])) == 0;
        at += is_link ? strlen(LINKS[l]) : 0;
        l = is_link ? 0 : l + 1;
    }
    bool has_sign = memchr(start, '=', (size_t)(at - start));
    bool is_list = memchr(start, '[', (size_t)(at - start));
    double value;
    while (*at != '\n' && parse_leading_real(at, &value, &at) && isfinite(value) &&
           (*at != ':' || has_sign)) {
        values = with_value(values, value);
        at = is_list ? at + strspn(at, ", ") : "";
    }
    return values;
}

/* Of the numbers that follow any of these keys on their line; NaN if there are none. */
static Values find_values(const char *prose, const char *const *keys, Finder *find)
{
    Values values = {NAN, NAN};
    for (; *keys; keys++) {
        for (const char *rest = prose; (rest = prose_after_word(prose, rest, *keys, find));) {
            bool is_article = strcmp(*keys, "a") == 0 && rest[strspn(rest, " ")] != '=';
            values = is_article ? values : add_values(values, rest);
        }
    }
    return values;
}

static double find_value(const char *prose, const char *const *keys, Finder *find)
{
    Values values = find_values(prose, keys, find);
    return values.least == values.most ? values.least : NAN;
}

static double find_hubble(const char *prose)
{
    double hubble = find_value(prose, WORDS("h", "hubble", "HubbleParam", "H0", "H_0"), strcasestr);
    hubble = hubble > 10 ? round_to_digits(hubble / 100, 12) : hubble;
    return hubble > 0.2 && hubble < 1.5 ? hubble : NAN;
}

/* To CLASS, an omega in small letters is Omega h^2. */
static double find_matter(const char *prose)
{
    double whole = find_value(prose,
                              WORDS("Omega_m", "Omega_M", "OmegaM", "Omegam", "Omega_matter",
                                    "Omega0", "Omega_m0", "Om0", "Om", "omegam", "Ω_m", "Ωm"),
                              strstr);
    double parts = find_value(prose, WORDS("Omega_c", "Omega_cdm"), strstr) +
                   find_value(prose, WORDS("Omega_b"), strstr);
    double physical = find_value(prose, WORDS("omch2", "omega_cdm"), strstr) +
                      find_value(prose, WORDS("ombh2", "omega_b"), strstr);
    return or_else(whole, or_else(parts, physical / pow(find_hubble(prose), 2)));
}

static bool find_neutrinos(const char *prose)
{
    Values masses = find_values(prose,
                                WORDS("mnu", "m_nu", "sum_mnu", "sum_m_nu", "m_ncdm", "omnuh2",
                                      "Omega_nu", "OmegaNu", "Omega_nu_0", "Omega_ncdm",
                                      "neutrino mass", "neutrino masses"),
                                strcasestr);
    if (!isnan(masses.most)) {
        return masses.most > 0;
    }
    return prose_mentions(prose, WORDS("massive neutrino", "massive neutrinos")) &&
           !prose_mentions(prose, WORDS("no massive", "without massive", "0 massive"));
}

/* Where the value would stand if a name for some redshift opens here, as do "z_mid", the end of
 * "P_z0.5" and "redshift of the table: 0.5"; else NULL. */
static const char *after_other_redshift(const char *prose, const char *at)
{
    if (strncasecmp(at, "redshift", strlen("redshift")) == 0) {
        return at + strcspn(at, "0123456789,;\n");
    }
    if (*at != 'z' || (at > prose && isalnum((unsigned char)at[-1]))) {
        return NULL;
    }
    const char *end = at + 1;
    while (isalpha((unsigned char)*end) || *end == '_') {
        end++;
    }
    return end == at + 1 || strchr("=:", end[strspn(end, " \"'")]) ? end : NULL;
}

/* Another redshift may be the table's or not, and so stands beside 0. A high one, as that of
 * reionization, needs no such care: the amplitude shows if it is the table's. */
static Values find_other_redshifts(const char *prose)
{
    enum { SHOWN_BY_AMPLITUDE = 4 };
    Values redshifts = {NAN, NAN};
    for (const char *at = prose; *at; at++) {
        const char *rest = after_other_redshift(prose, at);
        double redshift = rest ? add_values((Values){NAN, NAN}, rest).most : NAN;
        if (redshift > 0 && redshift < SHOWN_BY_AMPLITUDE) {
            redshifts = with_value(with_value(redshifts, 0), redshift);
        }
    }
    return redshifts;
}

static Values find_redshifts(const char *prose)
{
    Values redshifts = find_values(prose,
                                   WORDS("z", "redshift", "redshifts", "z_pk", "z_out", "zout",
                                         "z_output", "z_eff", "zeff", "transfer_redshift(1)"),
                                   strcasestr);
    if (!isnan(redshifts.most)) {
        return redshifts;
    }
    Values scales =
        find_values(prose, WORDS("a", "scale factor", "scale_factor", "scale factor a"), strstr);
    return scales.least > 0 ? (Values){1 / scales.most - 1, 1 / scales.least - 1}
                            : find_other_redshifts(prose);
}

PowerNotes power_notes_read(const char *prose)
{
    Values redshifts = find_redshifts(prose);

    return (PowerNotes){
        .least_redshift = redshifts.least,
        .most_redshift = redshifts.most,
        .omega_matter = find_matter(prose),
        .omega_curvature = find_value(prose, WORDS("omk", "Omega_k", "OmegaK"), strcasestr),
        .omega_lambda = find_value(prose, WORDS("Omega_Lambda", "OmegaLambda", "Omega_L", "OmegaL"),
                                   strcasestr),
        .hubble = find_hubble(prose),
        .sigma8 = find_value(prose, WORDS("sigma8", "sigma_8", "σ8", "σ_8"), strcasestr),
        .w0 = find_value(prose, WORDS("w", "w0", "w_0", "w0_fld"), strcasestr),
        .wa = find_value(prose, WORDS("wa", "w_a", "wa_fld"), strcasestr),
        .has_massive_neutrinos = find_neutrinos(prose),
        .is_nonlinear =
            prose_sets(prose,
                       WORDS("nonlinear", "non-linear", "halofit", "HMcode", "Pnl", "P_nl", "Pk_nl",
                             "P_nonlin", "P_nonlinear"),
                       true) &&
            !prose_mentions(prose, WORDS("linear", "none", "no halofit", "without halofit")),
    };
}
