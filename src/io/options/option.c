#include "io/options/option.h"

#include "base/quantity.h"
#include "base/sizes.h"
#include "io/matrices/matrix_name.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const LengthUnit LENGTH_UNITS[LENGTH_UNIT_COUNT] = {{"", 0}, {"pc", 1}, {"kpc", 1e3}, {"Mpc", 1e6}};

void option_clear(const Option *option, void *settings)
{
    void *value = (char *)settings + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)value = false;
        break;
    case OPTION_CHOICE:
        *(int *)value = -1;
        break;
    case OPTION_COUNT:
    case OPTION_STEPS:
        *(int64_t *)value = -1;
        break;
    case OPTION_REAL:
    case OPTION_POSITIVE:
    case OPTION_PERIOD:
    case OPTION_DURATION:
    case OPTION_RATE:
        *(double *)value = NAN;
        break;
    case OPTION_INTERVAL:
        *(Interval *)value = (Interval){NAN, 0};
        break;
    case OPTION_LENGTH:
        *(Length *)value = (Length){NAN, 0};
        break;
    case OPTION_LENGTHS:
        *(Lengths *)value = lengths_of_all(NAN);
        break;
    case OPTION_TYPES:
        *(int *)value = 0;
        break;
    case OPTION_REAL_LIST:
        ((RealList *)value)->count = 0;
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
        *(char *)value = '\0';
        break;
    }
}

bool option_is_set(const Option *option, const void *settings)
{
    const void *value = (const char *)settings + option->offset;
    switch (option->type) {
    case OPTION_FLAG:
        return true;
    case OPTION_CHOICE:
        return *(const int *)value >= 0;
    case OPTION_COUNT:
    case OPTION_STEPS:
        return *(const int64_t *)value >= 0;
    case OPTION_REAL:
    case OPTION_POSITIVE:
    case OPTION_PERIOD:
    case OPTION_DURATION:
    case OPTION_RATE:
        return !isnan(*(const double *)value);
    case OPTION_INTERVAL:
        return !isnan(((const Interval *)value)->seconds);
    case OPTION_LENGTH:
        return !isnan(((const Length *)value)->value);
    case OPTION_LENGTHS:
        return lengths_are_set(value);
    case OPTION_TYPES:
        return *(const int *)value != 0;
    case OPTION_REAL_LIST:
        return ((const RealList *)value)->count > 0;
    case OPTION_TEXT:
    case OPTION_PATH:
        break;
    }
    return *(const char *)value != '\0';
}

static void write_interval(Interval interval, FILE *out)
{
    if (interval.steps > 0) {
        fprintf(out, "%" PRId64 "steps", interval.steps);
    } else {
        fputs(isinf(interval.seconds) ? "never" : format_duration(interval.seconds).text, out);
    }
}

static void write_length(const Length *length, FILE *out)
{
    if (isinf(length->value)) {
        fputs("none", out);
        return;
    }
    for (int u = 0; u < LENGTH_UNIT_COUNT; u++) {
        if (LENGTH_UNITS[u].parsecs == length->parsecs) {
            fprintf(out, "%s%s", format_real(length->value).text, LENGTH_UNITS[u].name);
        }
    }
}

static void write_lengths(const Lengths *lengths, FILE *out)
{
    if (!lengths_name_types(lengths)) {
        write_length(&lengths->of_all, out);
    }
    for (int type = 0, written = 0; type < LENGTH_TYPES; type++) {
        if (!isnan(lengths->of_type[type].value)) {
            fprintf(out, "%s%d:", written++ ? "," : "", type);
            write_length(&lengths->of_type[type], out);
        }
    }
}

static void write_types(int types, FILE *out)
{
    for (int type = 0, written = 0; type < LENGTH_TYPES; type++) {
        if (types >> type & 1) {
            fprintf(out, "%s%d", written++ ? "," : "", type);
        }
    }
}

bool option_is_located(const Option *option, const char *text)
{
    return option->type == OPTION_PATH && *text &&
           !(option->names_matrix && matrix_name_is_recipe(text));
}

/* Absolute, because a run file's paths count from where it lies. */
static Status write_path(const Option *option, const char *name, FILE *out)
{
    Path path;
    TRY(option_is_located(option, name) ? path_absolute(name, path)
                                        : path_format(path, "%s", name));
    if (strpbrk(path, "\r\n")) {
        return bad_input("%s: cannot be recorded in a run file, since the current folder's path "
                         "holds a line break; rename that folder, or start from another",
                         name);
    }
    fputc('"', out);
    for (const char *c = path; *c; c++) {
        if (*c == '"') {
            fputc('"', out);
        }
        fputc(*c, out);
    }
    fputc('"', out);
    return OK;
}

Status option_write(const Option *option, const void *settings, FILE *out)
{
    const void *value = (const char *)settings + option->offset;
    const int64_t *count = value;
    const double *real = value;
    const RealList *list = value;
    switch (option->type) {
    case OPTION_FLAG:
        fputs(*(const bool *)value ? "true" : "false", out);
        break;
    case OPTION_CHOICE:
        fputs(option->choices[*(const int *)value], out);
        break;
    case OPTION_COUNT:
        fprintf(out, "%" PRId64, *count);
        break;
    case OPTION_STEPS:
        write_interval((Interval){INFINITY, *count}, out);
        break;
    case OPTION_DURATION:
        write_interval((Interval){*real, 0}, out);
        break;
    case OPTION_RATE:
        fprintf(out, "%sB/s", format_real(*real).text);
        break;
    case OPTION_INTERVAL:
        write_interval(*(const Interval *)value, out);
        break;
    case OPTION_REAL:
    case OPTION_POSITIVE:
    case OPTION_PERIOD:
        fprintf(out, "%s", isinf(*real) ? "never" : format_real(*real).text);
        break;
    case OPTION_LENGTH:
        write_length(value, out);
        break;
    case OPTION_LENGTHS:
        write_lengths(value, out);
        break;
    case OPTION_TYPES:
        write_types(*(const int *)value, out);
        break;
    case OPTION_REAL_LIST:
        for (int i = 0; i < list->count; i++) {
            fprintf(out, "%s%s", i ? "," : "", format_real(list->values[i]).text);
        }
        break;
    case OPTION_TEXT:
    case OPTION_PATH:
        return write_path(option, value, out);
    }
    return OK;
}

Status option_format(const Option *option, const void *settings, char **text)
{
    size_t bytes;
    *text = NULL;
    FILE *out = open_memstream(text, &bytes);
    if (!out) {
        return path_failure(option->name, "be formatted");
    }
    Status status = option_is_set(option, settings) ? option_write(option, settings, out) : OK;
    return status_first(status, path_close_output(option->name, out));
}

Status option_format_argument(const Option *option, const void *settings, char **text)
{
    if (option->type != OPTION_PATH && option->type != OPTION_TEXT) {
        return option_format(option, settings, text);
    }
    TRY(ALLOCATE(*text, sizeof(Path)));
    return path_format(*text, "%s", (const char *)settings + option->offset);
}

Status option_check(const Option *option, const char *text, char **spelled)
{
    RealList scratch; /* the largest kind of value */
    Option alone = *option;
    alone.offset = 0;
    TRY(option_parse(&alone, text, &scratch));
    return spelled ? option_format(&alone, &scratch, spelled) : OK;
}

void option_describe_value(const Option *option, const char *between, char *text, size_t bytes)
{
    snprintf(text, bytes, "%s", option->placeholder ? option->placeholder : "");
    for (int c = 0; option->choices && option->choices[c]; c++) {
        size_t used = strlen(text);
        snprintf(text + used, bytes - used, "%s%s", c ? between : "", option->choices[c]);
    }
}
