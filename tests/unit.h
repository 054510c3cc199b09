/* cmocka, and checks of a Status. */
#pragma once

#include "base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void assert_ok(Status status)
{
    if (status) {
        print_error("%s\n", status->message);
        fail();
        abort(); /* not reached; static analysers cannot tell */
    }
}

static inline void assert_fails_with(Status status, const char *words)
{
    assert_true(status && strstr(status->message, words));
    status_free(status);
}
