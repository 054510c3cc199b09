/* JSON output, through Jansson. */
#pragma once

#include "base/status.h"

#include <jansson.h>
#include <stdio.h>

/* null for NaN and infinity, which JSON lacks. */
json_t *json_measure(double value);

/* The user's text. If it is not UTF-8, its bytes outside ASCII become `?`. */
json_t *json_text(const char *text);

/* Moves the members of `members`, which may be NULL after a failed json_pack, into `object`. */
Status json_merge(json_t *object, json_t *members);

/* `value` is a json_t. */
Status json_write(const void *value, FILE *out);
