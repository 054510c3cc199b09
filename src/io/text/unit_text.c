#include "io/text/unit_text.h"

#include "base/sizes.h"
#include "io/text/scanner.h"
#include "io/text/spelling.h"
#include "nbody/units.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT_BYTES = 64, MOST_DEPTH = 4, MOST_EXPONENT = 40 };

const char *const DIMENSION_NAMES[DIMENSIONS] = {"nothing",  "mass",       "length",
                                                 "velocity", "wavenumber", "volume"};

typedef enum { BASE_MASS, BASE_LENGTH, BASE_TIME, BASE_HUBBLE, BASES } Base;

/* Names are between bars, and in any letter case. */
static const struct {
    const char *names;
    Base base;
    double cgs;
} NAMED[] = {
    {"g|gram|grams", BASE_MASS, 1},
    {"kg|kilogram|kilograms", BASE_MASS, 1e3},
    {"Msun|M_sun|M sun|Msol|M_sol|Msolar|M_solar|solMass|Mo|M_o|Modot|M_odot|solar mass|"
     "solar masses|solar_mass|solar_masses",
     BASE_MASS, SUN_G},
    {"Mearth|M_earth|earthMass", BASE_MASS, 3.986004e20 / GRAVITY_CGS},
    {"Mjup|M_jup|Mjupiter|M_jupiter|jupiterMass", BASE_MASS, 1.2668653e23 / GRAVITY_CGS},
    {"cm|centimeters|centimetres", BASE_LENGTH, 1},
    {"m|meter|meters|metre|metres", BASE_LENGTH, 1e2},
    {"km|kilometer|kilometers|kilometre|kilometres", BASE_LENGTH, 1e5},
    {"Rsun|R_sun|solRad", BASE_LENGTH, 6.957e10},
    {"au|astronomical unit|astronomical units", BASE_LENGTH, AU_CM},
    {"ly|lyr|light years|light-years", BASE_LENGTH, 2.99792458e10 * JULIAN_YEAR_S},
    {"pc|parsec|parsecs", BASE_LENGTH, PARSEC_CM},
    {"kpc|kiloparsec|kiloparsecs", BASE_LENGTH, 1e3 * PARSEC_CM},
    {"Mpc|megaparsec|megaparsecs", BASE_LENGTH, 1e6 * PARSEC_CM},
    {"Gpc", BASE_LENGTH, 1e9 * PARSEC_CM},
    {"s|sec|second|seconds|ps", BASE_TIME, 1},
    {"d|day|days", BASE_TIME, 86400},
    {"yr|yrs|year|years", BASE_TIME, JULIAN_YEAR_S},
    {"kyr", BASE_TIME, 1e3 * JULIAN_YEAR_S},
    {"Myr", BASE_TIME, 1e6 * JULIAN_YEAR_S},
    {"Gyr", BASE_TIME, 1e9 * JULIAN_YEAR_S},
    {"h|littleh", BASE_HUBBLE, 1},
};

/* Brings words, LaTeX and Unicode to the plain spelling. False if the text is too long. */
static bool respell(const char *text, char plain[UNIT_BYTES])
{
    static const char *const PAIRS[][2] = {
        {"\\mathrm", ""}, {"\\rm", ""}, {"\\,", " "}, {"\\", ""},           {"$", ""},
        {"{", ""},        {"}", ""},    {"**", "^"},  {" per ", "/"},       {"_per_", "/"},
        {"inv", "/"},     {"☉", "sun"}, {"⊙", "sun"}, {"10¹⁰", "1e10"},     {"⁻", "-"},
        {"¹", "1"},       {"³", "3"},   {"·", " "},   {NO_BREAK_SPACE, " "}};
    size_t length = 0;
    while (*text && length + sizeof "1e10" < UNIT_BYTES) {
        int p = 0;
        while (p < COUNT_OF(PAIRS) && strncmp(text, PAIRS[p][0], strlen(PAIRS[p][0])) != 0) {
            p++;
        }
        if (p < COUNT_OF(PAIRS)) {
            length = (size_t)(stpcpy(plain + length, PAIRS[p][1]) - plain);
            text += strlen(PAIRS[p][0]);
        } else {
            plain[length++] = *text++;
        }
    }
    plain[length] = '\0';
    return !*text;
}

typedef struct {
    double cgs;
    int powers[BASES];
} Product;

/* What stands in one pair of brackets, so far. */
typedef struct {
    Product product;
    bool divides; /* by the next factor */
} Group;

typedef struct {
    const char *rest;
    Group groups[MOST_DEPTH];
    int depth;
    bool has_factor;
    bool has_name;
    bool has_length;
} Parser;

static int take_exponent(Parser *parser)
{
    const char *digits = parser->rest + (*parser->rest == '^');
    if (!isdigit((unsigned char)digits[*digits == '-' || *digits == '+'])) {
        return 1;
    }
    char *end;
    long exponent = strtol(digits, &end, 10);
    if (exponent < -MOST_EXPONENT || exponent > MOST_EXPONENT) {
        return 1;
    }
    parser->rest = end;
    return (int)exponent;
}

static void multiply(Parser *parser, Product factor, int exponent)
{
    Group *group = &parser->groups[parser->depth];
    exponent = group->divides ? -exponent : exponent;
    group->product.cgs *= pow(factor.cgs, exponent);
    for (int base = 0; base < BASES; base++) {
        group->product.powers[base] += factor.powers[base] * exponent;
    }
    group->divides = false;
    parser->has_factor = true;
}

/* Only the first factor, and only a round one or one with an exponent: where a program has made a
 * name of "10^10", its digits mean something else. */
static bool take_number(Parser *parser)
{
    char *end;
    double number = strtod(parser->rest, &end);
    bool has_exponent = strcspn(parser->rest, "eE") < (size_t)(end - parser->rest);
    if (parser->has_factor || !(has_exponent || number == pow(10, round(log10(number))))) {
        return false;
    }
    parser->rest = end;
    multiply(parser, (Product){.cgs = number}, take_exponent(parser));
    return true;
}

/* The entry with the longest name that opens the text, or -1. "mpc" could be a milliparsec. */
static int find_name(const char *text, size_t *length)
{
    int found = -1;
    *length = 0;
    for (int n = 0; n < COUNT_OF(NAMED) && strncmp(text, "mpc", 3) != 0; n++) {
        for (const char *name = NAMED[n].names; *name; name += *name == '|') {
            size_t bytes = strcspn(name, "|");
            if (bytes > *length && strncasecmp(text, name, bytes) == 0) {
                found = n;
                *length = bytes;
            }
            name += bytes;
        }
    }
    return found;
}

/* Column names often drop a unit's slash, as in "kms" and "Mpc_h". So a time is always taken as
 * a divisor, and so is a unit that an underscore joins to another. */
static bool take_name(Parser *parser)
{
    size_t length;
    int found = find_name(parser->rest, &length);
    if (found < 0 || (NAMED[found].base == BASE_TIME && !parser->has_length)) {
        return false;
    }
    Base base = NAMED[found].base;
    bool must_divide = base == BASE_TIME || (parser->has_name && parser->rest[-1] == '_');
    parser->rest += length;
    int exponent = take_exponent(parser);
    parser->groups[parser->depth].divides |= must_divide;
    Product factor = {.cgs = NAMED[found].cgs};
    factor.powers[base] = 1;
    multiply(parser, factor, must_divide ? abs(exponent) : exponent);
    parser->has_name = true;
    parser->has_length |= base == BASE_LENGTH;
    return true;
}

static void close_group(Parser *parser)
{
    parser->depth--;
    multiply(parser, parser->groups[parser->depth + 1].product, take_exponent(parser));
}

static bool take_token(Parser *parser)
{
    char c = *parser->rest;
    if (isalnum((unsigned char)c)) {
        return isdigit((unsigned char)c) ? take_number(parser) : take_name(parser);
    }
    parser->rest++;
    if (strchr("([", c) && parser->depth + 1 < MOST_DEPTH) {
        parser->groups[++parser->depth] = (Group){.product.cgs = 1};
    } else if (strchr(")]", c) && parser->depth > 0) {
        close_group(parser);
    } else if (c == '/') {
        parser->groups[parser->depth].divides = true;
    } else {
        return strchr(" .*_", c) != NULL;
    }
    return true;
}

static bool says_no_unit(const char *text)
{
    text += strspn(text, "[(- ");
    char word[UNIT_BYTES];
    const char *units = strcasestr(text, "unit");
    int length = units ? (int)(units - text) : (int)strcspn(text, ")]");
    length -= length > 0 && strchr(" _", text[length - 1]);
    snprintf(word, sizeof word, "%.*s", length, text);
    return spelling_is_among(word, WORDS("", "1", "none", "nbody", "n-body", "nb", "code", "henon",
                                         "dimensionless")) &&
           (!units || (*word && strlen(units) <= strlen("units)")));
}

bool unit_parse(const char *text, Unit *unit)
{
    static const int POWERS[DIMENSIONS][BASE_HUBBLE] = {[DIMENSION_MASS] = {1, 0, 0},
                                                        [DIMENSION_LENGTH] = {0, 1, 0},
                                                        [DIMENSION_VELOCITY] = {0, 1, -1},
                                                        [DIMENSION_WAVENUMBER] = {0, -1, 0},
                                                        [DIMENSION_VOLUME] = {0, 3, 0}};
    char plain[UNIT_BYTES];
    bool is_sound = respell(text, plain);
    Parser parser = {.rest = plain, .groups[0].product.cgs = 1};
    while (is_sound && *parser.rest) {
        is_sound = take_token(&parser);
    }
    Product whole = parser.groups[0].product;
    is_sound &= parser.depth == 0 && isnormal(whole.cgs);
    for (Dimension dimension = DIMENSION_MASS; is_sound && dimension < DIMENSIONS; dimension++) {
        if (memcmp(whole.powers, POWERS[dimension], sizeof POWERS[dimension]) == 0) {
            *unit = (Unit){dimension, whole.cgs, whole.powers[BASE_HUBBLE]};
            return true;
        }
    }
    *unit = (Unit){DIMENSION_NONE, 1, 0};
    return says_no_unit(text);
}
