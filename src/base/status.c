#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stands in for any error that there is no memory for. */
static _Thread_local Error out_of_memory;

__attribute__((format(printf, 2, 0))) static Status make(ExitCode code, const char *format,
                                                         va_list arguments)
{
    Status status = calloc(1, sizeof *status);
    if (!status) {
        out_of_memory = (Error){.code = EXIT_FAILED, .message = "out of memory"};
        return &out_of_memory;
    }
    status->code = code;
    vsnprintf(status->message, sizeof status->message, format, arguments);
    return status;
}

Status failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Status status = make(EXIT_FAILED, format, arguments);
    va_end(arguments);
    return status;
}

Status bad_input(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Status status = make(EXIT_BAD_INPUT, format, arguments);
    va_end(arguments);
    return status;
}

Status status_at(Status status, const char *format, ...)
{
    if (!status) {
        return OK;
    }
    va_list arguments;
    va_start(arguments, format);
    Status placed = make(status->code, format, arguments);
    va_end(arguments);

    if (placed == &out_of_memory) {
        return status;
    }
    size_t used = strlen(placed->message);
    snprintf(placed->message + used, sizeof placed->message - used, ": %s", status->message);
    placed->agreed = status->agreed;
    status_free(status);
    return placed;
}

Status status_first(Status earlier, Status later)
{
    if (!earlier) {
        return later;
    }
    status_free(later);
    return earlier;
}

void status_free(Status status)
{
    if (status != &out_of_memory) {
        free(status);
    }
}
