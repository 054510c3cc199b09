/* Variables by which libraries could change a result without a word. */
#pragma once

#include "base/log.h"

enum { GUARDED_VARIABLES = 6 };

/* Which of them the user had set to such a value. */
typedef struct {
    bool was_overridden[GUARDED_VARIABLES];
} Environment;

/* Gives them safe values. Call it before any library or thread starts. */
Status environment_secure(Environment *environment);

/* Warns of each that was overridden. */
void environment_report(Log *log, const Environment *environment);
