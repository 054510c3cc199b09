/* Lines for the user. They go to standard error, unless the caller gives a sink of its own. There,
 * control characters are shown as escapes, so that a file's name or contents cannot steer the
 * terminal. */
#pragma once

#include "base/status.h"

#include <stdio.h>

typedef enum { LOG_NOTE, LOG_STOP, LOG_WARNING, LOG_ERROR } LogLevel;

typedef void LogSink(void *context, LogLevel level, const char *text);

typedef struct {
    bool speaks;    /* true on one rank only */
    bool quiet;     /* drop notes and progress; keep warnings */
    bool line_open; /* a progress bar is on the terminal's last line */
    LogSink *sink;  /* NULL for standard error */
    void *context;  /* the sink's */
} Log;

PRINTF_LIKE(2) void log_note(Log *log, const char *format, ...);
PRINTF_LIKE(2) void log_warning(Log *log, const char *format, ...);

/* These two print on the calling rank, whether or not it is the one that speaks. */
void log_error(Log *log, const Error *error);
void log_own_warning(Log *log, const char *message);

/* Draws `text` over the terminal's last line; the next line of the log replaces it. */
void log_overwrite(Log *log, const char *text);

/* Writes the user's text to any stream, with the same escapes. */
void log_put_text(FILE *stream, const char *text);
