#include "base/quantity.h"

#include "base/decimal.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool parse_leading_real(const char *text, double *value, const char **rest)
{
    char *end;
    *value = strtod(text, &end);
    size_t length = (size_t)(end - text);
    if (length == 0 || memchr(text, 'x', length) || memchr(text, 'X', length)) {
        return false;
    }

    char fortran[128];
    if (tolower((unsigned char)*end) == 'd' && length + 1 < sizeof fortran) {
        snprintf(fortran, sizeof fortran, "%s", text);
        fortran[length] = 'e';
        *value = strtod(fortran, &end);
        length = (size_t)(end - fortran);
    }
    *rest = text + length + strspn(text + length, " \t");
    return true;
}

bool parse_real(const char *text, double *value)
{
    const char *rest;
    return decimal_parse(text, value) || (parse_leading_real(text, value, &rest) && !*rest);
}

bool parse_count(const char *text, int64_t *value)
{
    double number;
    const char *rest;
    if (!parse_leading_real(text, &number, &rest) || !(number >= 0)) {
        return false;
    }

    /* Plain digits may hold more than a double's 53 bits, as a seed does. */
    size_t digits = strspn(text, "0123456789");
    if (!text[digits] && number < 0x1p63) {
        *value = strtoll(text, NULL, 10);
        return true;
    }

    static const char SUFFIXES[] = "kmg";
    const char *suffix = *rest && !rest[1] ? strchr(SUFFIXES, tolower((unsigned char)*rest)) : NULL;
    double power;
    if (suffix) {
        number = ldexp(number, 10 * (int)(suffix - SUFFIXES + 1));
    } else if (*rest == '^' && parse_real(rest + 1, &power)) {
        number = pow(number, power);
    } else if (*rest) {
        return false;
    }
    if (!(number < 0x1p63) || number != floor(number)) {
        return false;
    }
    *value = (int64_t)number;
    return true;
}

/* Reads digits, and then `end`. */
static bool parse_clock_field(const char **text, char end, double *value)
{
    size_t digits = strspn(*text, "0123456789");
    if (digits == 0 || (*text)[digits] != end) {
        return false;
    }
    *value = strtod(*text, NULL);
    *text += digits + 1;
    return true;
}

/* All three fields are needed: Slurm reads 10:00 as minutes, and people as hours. */
static bool parse_clock(const char *text, double *seconds)
{
    double days = 0;
    double hours;
    double minutes;
    parse_clock_field(&text, '-', &days);
    if (!parse_clock_field(&text, ':', &hours) || !parse_clock_field(&text, ':', &minutes) ||
        !parse_clock_field(&text, '\0', seconds) || minutes >= 60 || *seconds >= 60) {
        return false;
    }
    *seconds += 60 * (minutes + 60 * (hours + 24 * days));
    return true;
}

static double time_unit_seconds(const char *name, size_t length)
{
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},     {"sec", 1},
                 {"m", 60},    {"min", 60},  {"h", 3600},  {"d", 86400}, {NULL, NAN}};
    int u = 0;
    while (UNITS[u].name &&
           (strlen(UNITS[u].name) != length || strncasecmp(name, UNITS[u].name, length) != 0)) {
        u++;
    }
    return UNITS[u].seconds;
}

/* Not parse_leading_real, to which 1d12 is a number. */
bool parse_duration(const char *text, double *seconds)
{
    if (strchr(text, ':')) {
        return parse_clock(text, seconds) && isfinite(*seconds);
    }
    *seconds = 0;
    do {
        char *unit;
        double number = strtod(text, &unit);
        if (unit == text || strspn(text, "0123456789.eE+-") < (size_t)(unit - text) || number < 0) {
            return false;
        }
        unit += strspn(unit, " ");
        size_t length = strcspn(unit, "0123456789. ");
        *seconds += number * time_unit_seconds(unit, length);
        text = unit + length + strspn(unit + length, " ");
    } while (*text);
    return isfinite(*seconds);
}

bool parse_rate(const char *text, double *bytes_per_second)
{
    static const char PREFIXES[] = "kMGT";
    const char *unit;
    if (!parse_leading_real(text, bytes_per_second, &unit)) {
        return false;
    }
    const char *prefix = *unit ? strchr(PREFIXES, *unit) : NULL;
    if (prefix) {
        *bytes_per_second *= pow(1000, (double)(prefix - PREFIXES + 1));
        unit++;
    }
    bool in_bits = strcmp(unit, "b/s") == 0;
    *bytes_per_second /= in_bits ? 8 : 1;
    return (in_bits || strcmp(unit, "B/s") == 0) && isnormal(*bytes_per_second) &&
           *bytes_per_second > 0;
}

ShortText format_real(double value)
{
    ShortText out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}

ShortText format_single(float value)
{
    ShortText out;
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if ((float)strtod(out.text, NULL) == value) {
            break;
        }
    }
    return out;
}

ShortText format_duration(double seconds)
{
    double unit = fmod(seconds, 3600) == 0 ? 3600 : fmod(seconds, 60) == 0 ? 60 : 1;
    ShortText out;
    snprintf(out.text, sizeof out.text, "%.30s%c", format_real(seconds / unit).text,
             unit == 3600 ? 'h'
             : unit == 60 ? 'm'
                          : 's');
    return out;
}

ShortText format_bytes(double bytes)
{
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 6; unit++) {
        bytes /= 1024;
    }
    ShortText out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0, bytes, UNITS[unit]);
    return out;
}

ShortText format_seconds(double seconds)
{
    ShortText out;
    if (seconds < 0.9995e-3) {
        snprintf(out.text, sizeof out.text, "%.3g us", seconds * 1e6);
    } else if (seconds < 0.9995) {
        snprintf(out.text, sizeof out.text, "%.3g ms", seconds * 1e3);
    } else if (seconds < 100) {
        snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    } else {
        snprintf(out.text, sizeof out.text, "%.0f:%02.0f:%02.0f", floor(seconds / 3600),
                 floor(fmod(seconds / 60, 60)), floor(fmod(seconds, 60)));
    }
    return out;
}

double round_to_digits(double value, int digits)
{
    ShortText out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, value);
    return strtod(out.text, NULL);
}
