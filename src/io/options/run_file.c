#include "io/options/run_file.h"

#include <string.h>

/* Strips the quotes, or else the comment, from what follows the `=`. */
static Status clean_value(char *text, char **value)
{
    *value = text = text_trim(text);
    if (*text == '"' || *text == '\'') {
        char *rest = text_unquote(text);
        if (!rest) {
            return bad_input("a quote is never closed");
        }
        rest = text_trim(rest);
        return *rest && !strchr("#;", *rest) ? bad_input("text follows a closing quote") : OK;
    }
    for (char *c = text; *c; c++) {
        if (strchr("#;", *c) && (c == text || c[-1] == ' ' || c[-1] == '\t')) {
            *c = '\0';
            break;
        }
    }
    text_trim(text);
    return OK;
}

static Status read_line(char *line, RunFileVisit *visit, void *context)
{
    line = text_trim(line);
    if (!*line || strchr("#;", *line) || (*line == '[' && strchr(line, ']'))) {
        return OK;
    }
    char *equals = strpbrk(line, "=:");
    if (!equals) {
        return bad_input("expected 'key = value', not '%.60s'", line);
    }
    *equals = '\0';
    char *value;
    TRY(clean_value(equals + 1, &value));
    return visit(context, text_trim(line), value);
}

Status run_file_read(TextReader *reader, RunFileVisit *visit, void *context)
{
    for (;;) {
        char *line;
        TRY(text_next(reader, &line));
        if (!line) {
            return OK;
        }
        TRY(text_at_line(reader, read_line(line, visit, context)));
    }
}
