#include "base/log.h"

#include <stdarg.h>

static const char CLEAR_LINE[] = "\r\033[K";
static const char *const PREFIXES[] = {[LOG_NOTE] = "",
                                       [LOG_STOP] = "slabwise: ",
                                       [LOG_WARNING] = "slabwise: warning: ",
                                       [LOG_ERROR] = "slabwise: error: "};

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

static void put_line(Log *log, LogLevel level, const char *text)
{
    if (log->sink) {
        log->sink(log->context, level, text);
        return;
    }
    fprintf(stderr, "%s%s", log->line_open ? CLEAR_LINE : "", PREFIXES[level]);
    log->line_open = false;
    log_put_text(stderr, text);
    fputc('\n', stderr);
    fflush(stderr);
}

__attribute__((format(printf, 3, 0))) static void
put_formatted(Log *log, LogLevel level, const char *format, va_list arguments)
{
    char text[MESSAGE_BYTES];
    vsnprintf(text, sizeof text, format, arguments);
    put_line(log, level, text);
}

void log_note(Log *log, const char *format, ...)
{
    if (log->speaks && !log->quiet) {
        va_list arguments;
        va_start(arguments, format);
        put_formatted(log, LOG_NOTE, format, arguments);
        va_end(arguments);
    }
}

void log_warning(Log *log, const char *format, ...)
{
    if (log->speaks) {
        va_list arguments;
        va_start(arguments, format);
        put_formatted(log, LOG_WARNING, format, arguments);
        va_end(arguments);
    }
}

void log_error(Log *log, const Error *error)
{
    put_line(log, error->code == EXIT_STOPPED ? LOG_STOP : LOG_ERROR, error->message);
}

void log_own_warning(Log *log, const char *message)
{
    put_line(log, LOG_WARNING, message);
}

void log_overwrite(Log *log, const char *text)
{
    if (log->speaks && !log->quiet && !log->sink) {
        fprintf(stderr, "%s%s", CLEAR_LINE, text);
        fflush(stderr);
        log->line_open = true;
    }
}
