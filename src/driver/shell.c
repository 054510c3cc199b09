#include "driver/shell.h"

#include <ctype.h>
#include <string.h>

static const char PLAIN[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";

void shell_put_word(FILE *out, const char *text)
{
    if (*text && !text[strspn(text, PLAIN)]) {
        fputs(text, out);
        return;
    }
    fputc('\'', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\'') {
            fputs("'\\''", out);
        } else if (iscntrl(*c)) {
            fprintf(out, "'$'\\x%02x''", *c);
        } else {
            fputc(*c, out);
        }
    }
    fputc('\'', out);
}
