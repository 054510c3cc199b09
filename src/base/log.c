#include "base/log.h"

#include <stdarg.h>

static const char CLEAR_LINE[] = "\r\033[K";
static const char WARNING[] = "slabwise: warning: ";

void log_put_text(FILE *stream, const char *text)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f) {
            fprintf(stream, "\\x%02x", *c);
        } else {
            fputc(*c, stream);
        }
    }
}

static void put_line(Log *log, const char *prefix, const char *text)
{
    fprintf(stderr, "%s%s", log->line_open ? CLEAR_LINE : "", prefix);
    log->line_open = false;
    log_put_text(stderr, text);
    fputc('\n', stderr);
    fflush(stderr);
}

__attribute__((format(printf, 3, 0))) static void
put_formatted(Log *log, const char *prefix, const char *format, va_list arguments)
{
    char text[MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    put_line(log, prefix, text);
}

void log_note(Log *log, const char *format, ...)
{
    if (log->speaks && !log->quiet) {
        va_list arguments;
        va_start(arguments, format);
        put_formatted(log, "", format, arguments);
        va_end(arguments);
    }
}

void log_warning(Log *log, const char *format, ...)
{
    if (log->speaks) {
        va_list arguments;
        va_start(arguments, format);
        put_formatted(log, WARNING, format, arguments);
        va_end(arguments);
    }
}

void log_error(Log *log, const Error *error)
{
    put_line(log, error->code == EXIT_STOPPED ? "slabwise: " : "slabwise: error: ", error->message);
}

void log_own_warning(Log *log, const char *message)
{
    put_line(log, WARNING, message);
}

void log_overwrite(Log *log, const char *text)
{
    if (log->speaks && !log->quiet) {
        fprintf(stderr, "%s%s", CLEAR_LINE, text);
        fflush(stderr);
        log->line_open = true;
    }
}
