/* Numbers as people write and read them. Nothing here depends on the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The whole of `text` as a number: `.45`, `+3`, `1.5D-02`, and also `nan` and `inf`. */
bool parse_real(const char *text, double *value);

/* A number at the start of `text`; `rest` is what follows it, without leading spaces. */
bool parse_leading_real(const char *text, double *value, const char **rest);

/* A whole number, not negative: `1000`, `1e6`, `512^3`, or `64k`, `2M`, `1G` in powers of 1,024. */
bool parse_count(const char *text, int64_t *value);

/* Seconds, from numbers with units (`90s`, `15m`, `1.5h`, `1d12h`) or Slurm's `[D-]HH:MM:SS`. */
bool parse_duration(const char *text, double *seconds);

/* Above zero, in bytes or bits and powers of 1,000: `25GB/s`, `400Gb/s`. */
bool parse_rate(const char *text, double *bytes_per_second);

typedef struct {
    char text[40];
} ShortText;

/* The fewest digits that read back as the same double. */
ShortText format_real(double value);

/* The same for a float. */
ShortText format_single(float value);

/* Such as `30m`, which parse_duration reads back exactly. */
ShortText format_duration(double seconds);

/* Such as `1.5 GiB`. */
ShortText format_bytes(double bytes);

/* Such as `120 us`, `3.2 s` or `1:05:00`. */
ShortText format_seconds(double seconds);

/* The double nearest to `value` written with `digits` significant digits. */
double round_to_digits(double value, int digits);
