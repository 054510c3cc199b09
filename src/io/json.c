#include "io/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_measure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (ascii) {
        for (char *c = ascii; *c; c++) {
            if ((unsigned char)*c > 127) {
                *c = '?';
            }
        }
        string = json_string(ascii);
        free(ascii);
    }
    return string;
}

Status json_merge(json_t *object, json_t *members)
{
    bool merged = json_object_update(object, members) == 0;
    json_decref(members);
    return merged ? OK : failure("out of host memory while building JSON");
}

Status json_write(const void *value, FILE *out)
{
    if (json_dumpf(value, out, JSON_INDENT(2)) != 0 || fputc('\n', out) == EOF) {
        return failure("cannot write JSON");
    }
    return OK;
}
