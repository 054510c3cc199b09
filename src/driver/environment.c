#include "driver/environment.h"

#include "io/path.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *harmless; /* a value that it is likely to have, and that needs no warning */
    const char *reason;
} Variable;

static const char ARITHMETIC[] = "only --method decides how a product is computed";

/* All but the last are removed: even NVIDIA_TF32_OVERRIDE=0 would change --method tf32. */
static const Variable VARIABLES[GUARDED_VARIABLES] = {
    {"NVIDIA_TF32_OVERRIDE", "0", ARITHMETIC},
    {"CUBLAS_EMULATE_SINGLE_PRECISION", "0", ARITHMETIC},
    {"CUBLAS_EMULATE_DOUBLE_PRECISION", "0", ARITHMETIC},
    {"CUBLASLT_HEURISTICS_LUT_FILE", "", ARITHMETIC},
    {"NCCL_GRAPH_MIXING_SUPPORT", "1", "NCCL is called both in graphs and outside them"},
    {"NCCL_PROTO", "^LL128", "NCCL's LL128 protocol corrupts data on some networks"},
};

enum { PROTOCOLS = GUARDED_VARIABLES - 1 };

/* LL128 relies on stores of 128 bytes arriving whole, which Grace Hopper nodes on Slingshot break
 * (NCCL's issue 2001) too rarely for a probe to show. NCCL takes a list of protocols, or after a ^
 * of those to leave out. */
static bool leaves_out_ll128(const char *list)
{
    if (strpbrk(list, ":;")) { /* one list for each collective */
        return false;
    }
    return *list && (*list == '^') == (strcasestr(list, "LL128") != NULL);
}

Status environment_secure(Environment *environment)
{
    for (int v = 0; v < PROTOCOLS; v++) {
        const char *value = getenv(VARIABLES[v].name);
        environment->was_overridden[v] = value && strcmp(value, VARIABLES[v].harmless) != 0;
        if (unsetenv(VARIABLES[v].name) != 0) {
            return path_failure(VARIABLES[v].name, "be removed");
        }
    }
    const Variable *protocols = &VARIABLES[PROTOCOLS];
    const char *list = getenv(protocols->name);
    bool is_safe = list && leaves_out_ll128(list);
    environment->was_overridden[PROTOCOLS] = list && !is_safe;
    return is_safe || setenv(protocols->name, protocols->harmless, 1) == 0
               ? OK
               : path_failure(protocols->name, "be set");
}

void environment_report(Log *log, const Environment *environment)
{
    for (int v = 0; v < GUARDED_VARIABLES; v++) {
        if (environment->was_overridden[v]) {
            log_warning(log, "%s is ignored: %s", VARIABLES[v].name, VARIABLES[v].reason);
        }
    }
}
