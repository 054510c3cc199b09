#include "base/quantity.h"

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
    return parse_leading_real(text, value, &rest) && !*rest;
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
