/* Options' values, from text. */
#include "io/options/option.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "io/text/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static Status parse_flag(const char *text, bool *value)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (int w = 0; w < COUNT_OF(WORDS); w++) {
        if (spelling_same(text, WORDS[w])) {
            *value = w % 2;
            return OK;
        }
    }
    return bad_input("'%s' is neither true nor false", text);
}

static Status parse_choice(const Option *option, const char *text, int *value)
{
    for (int c = 0; option->choices[c]; c++) {
        if (spelling_same(text, option->choices[c])) {
            *value = c;
            return OK;
        }
    }
    char choices[256];
    option_describe_value(option, ", ", choices, sizeof choices);
    return bad_input("'%s' is not one of: %s", text, choices);
}

static Status parse_bounded_count(const Option *option, const char *text, int64_t *value)
{
    if (!parse_count(text, value)) {
        return bad_input("'%s' is not a count such as 1000, 1e6, 512^3 or 64k", text);
    }
    if (*value < option->least) {
        return bad_input("'%s' is too small; the least is %" PRId64, text, option->least);
    }
    if (option->most && *value > option->most) {
        return bad_input("'%s' is too large; the most is %" PRId64, text, option->most);
    }
    return OK;
}

static Status parse_finite(const char *text, bool positive, double *value)
{
    if (!parse_real(text, value) || !isfinite(*value)) {
        return bad_input("'%s' is not a finite number%s", text,
                         strchr(text, ',') ? "; use a decimal point" : "");
    }
    return positive && *value <= 0 ? bad_input("'%s' is not above zero", text) : OK;
}

static Status parse_steps(const char *text, int64_t *value)
{
    *value = 0;
    if (spelling_same(text, "never")) {
        return OK;
    }
    const char *unit = strcasestr(text, "step");
    if (unit && (spelling_same(unit, "steps") || spelling_same(unit, "step"))) {
        ShortText count;
        snprintf(count.text, sizeof count.text, "%.*s", (int)(unit - text), text);
        if (parse_count(count.text, value) && *value > 0) {
            return OK;
        }
    }
    return bad_input("'%s' is not a number of steps with its unit, such as 10steps, or never",
                     text);
}

static Status parse_time_limit(const char *text, double *seconds)
{
    *seconds = INFINITY;
    if (spelling_same(text, "never") || (parse_duration(text, seconds) && *seconds > 0)) {
        return OK;
    }
    return bad_input("'%s' is not a duration above zero, such as 90s, 15m, 2h or [D-]HH:MM:SS",
                     text);
}

static Status parse_interval(const char *text, Interval *interval)
{
    *interval = (Interval){INFINITY, 0};
    Status status = strcasestr(text, "step") ? parse_steps(text, &interval->steps)
                                             : parse_time_limit(text, &interval->seconds);
    if (!status) {
        return OK;
    }
    status_free(status);
    return bad_input("'%s' is not a duration such as 30m or HH:MM:SS, a number of steps such as "
                     "100steps, or never",
                     text);
}

static Status parse_length(const char *text, Length *length)
{
    const char *unit;
    if (parse_leading_real(text, &length->value, &unit) && isfinite(length->value) &&
        length->value >= 0) {
        for (int u = 0; u < LENGTH_UNIT_COUNT; u++) {
            /* Letter case is free, except that "mpc" could be a milliparsec. */
            if (spelling_same(unit, LENGTH_UNITS[u].name) && *unit != 'm') {
                length->parsecs = LENGTH_UNITS[u].parsecs;
                return OK;
            }
        }
    }
    return bad_input(
        "'%s' is not a length: a number from 0 up, alone or with pc, kpc or Mpc (and no /h)", text);
}

static bool is_type(double number)
{
    return number >= 0 && number < LENGTH_TYPES && number == floor(number);
}

/* One `TYPE:LENGTH`, which may have blanks round it. */
static Status parse_typed_length(char *item, Lengths *lengths)
{
    for (char *end = item + strlen(item); end > item && strchr(" \t", end[-1]);) {
        *--end = '\0';
    }
    double type;
    const char *rest;
    if (!parse_leading_real(item, &type, &rest) || *rest != ':' || strchr(rest + 1, ':')) {
        return bad_input("'%s' is not a type with its length; write them as in 1:1.0,2:0.4", item);
    }
    if (!is_type(type)) {
        return bad_input("'%s': the types are 0 to %d", item, LENGTH_TYPES - 1);
    }
    Length *length = &lengths->of_type[(int)type];
    return isnan(length->value) ? parse_length(rest + 1, length)
                                : bad_input("type %d is named twice", (int)type);
}

static Status parse_lengths(const char *text, Lengths *lengths)
{
    *lengths = lengths_of_all(NAN);
    if (!strchr(text, ':')) {
        return parse_length(text, &lengths->of_all);
    }
    for (const char *rest = text; *rest; rest += strspn(rest, ", \t")) {
        char item[128];
        size_t bytes = strcspn(rest, ",");
        if (bytes >= sizeof item) {
            return bad_input("'%s' is too long for a type with its length", rest);
        }
        snprintf(item, sizeof item, "%.*s", (int)bytes, rest);
        TRY(parse_typed_length(item, lengths));
        rest += bytes;
    }
    return OK;
}

static Status parse_list(const char *text, RealList *list)
{
    list->count = 0;
    for (const char *rest = text; *rest; rest += strspn(rest, ", \t")) {
        if (list->count == REAL_LIST_LIMIT) {
            return bad_input("more than %d values", REAL_LIST_LIMIT);
        }
        double *value = &list->values[list->count++];
        if (!parse_leading_real(rest, value, &rest) || !isfinite(*value) ||
            (*rest && *rest != ',' && rest[-1] != ' ')) {
            return bad_input("'%s' is not a list of numbers such as 1,2", text);
        }
    }
    return OK;
}

static Status parse_types(const char *text, int *types)
{
    RealList list;
    TRY(parse_list(text, &list));
    *types = 0;
    for (int i = 0; i < list.count; i++) {
        if (!is_type(list.values[i])) {
            return bad_input("'%s': the types are 0 to %d", text, LENGTH_TYPES - 1);
        }
        *types |= 1 << (int)list.values[i];
    }
    return OK;
}

static Status parse_path(const char *text, Path path)
{
    if (strpbrk(text, "\r\n")) {
        return bad_input("'%s': cannot hold a line break", text);
    }
    return path_format(path, "%s", text);
}

Status option_parse(const Option *option, const char *text, void *settings)
{
    void *value = (char *)settings + option->offset;
    if (!*text) {
        return bad_input("needs a value");
    }
    switch (option->type) {
    case OPTION_FLAG:
        return parse_flag(text, value);
    case OPTION_CHOICE:
        return parse_choice(option, text, value);
    case OPTION_COUNT:
        return parse_bounded_count(option, text, value);
    case OPTION_PERIOD:
        *(double *)value = INFINITY;
        return spelling_same(text, "never") ? OK : parse_finite(text, true, value);
    case OPTION_REAL:
    case OPTION_POSITIVE:
        return parse_finite(text, option->type == OPTION_POSITIVE, value);
    case OPTION_STEPS:
        return parse_steps(text, value);
    case OPTION_DURATION:
        return parse_time_limit(text, value);
    case OPTION_RATE:
        return parse_rate(text, value)
                   ? OK
                   : bad_input("'%s' is not a rate above zero, such as 25GB/s or 400Gb/s", text);
    case OPTION_INTERVAL:
        return parse_interval(text, value);
    case OPTION_LENGTH:
        *(Length *)value = (Length){INFINITY, 0};
        return spelling_same(text, "none") ? OK : parse_length(text, value);
    case OPTION_TYPES:
        return parse_types(text, value);
    case OPTION_LENGTHS:
        return parse_lengths(text, value);
    case OPTION_REAL_LIST:
        return parse_list(text, value);
    case OPTION_TEXT:
    case OPTION_PATH:
        break;
    }
    return parse_path(text, value);
}
