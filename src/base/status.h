/* Errors as values. Every function that can fail returns a Status, which travels up to main.
 * Whoever receives a failed Status owns it: return it, or free it. */
#pragma once

#include <stdbool.h>

typedef enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NOT_CONVERGED = 3,
    EXIT_STOPPED = 75
} ExitCode;

enum { MESSAGE_BYTES = 6144 };

typedef struct Error {
    ExitCode code;
    bool agreed; /* every rank holds this same error */
    char message[MESSAGE_BYTES];
} Error;

typedef Error *Status;

#define OK ((Status)0)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        Status failed_ = (call);                                                                   \
        if (failed_) {                                                                             \
            return failed_;                                                                        \
        }                                                                                          \
    } while (0)

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* The device, the network, the disk or the memory failed. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) Status failure(const char *format, ...);

/* The user's input or command is wrong. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) Status bad_input(const char *format, ...);

/* Puts "PLACE: " before the message of a failed status. Passes OK through. */
PRINTF_LIKE(2) Status status_at(Status status, const char *format, ...);

/* The earlier failure of two, for clean-up that may fail too. Frees the other. */
Status status_first(Status earlier, Status later);

void status_free(Status status);
