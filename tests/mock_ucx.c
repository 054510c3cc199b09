/* Preloaded, this answers for a UCX whose highest thread mode is $MOCK_THREAD_MODE. */
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uint64_t field_mask;
    int max_thread_level;
} Attributes;

int8_t ucp_lib_query(Attributes *attributes);

int8_t ucp_lib_query(Attributes *attributes)
{
    const char *mode = getenv("MOCK_THREAD_MODE");
    if (mode && attributes->field_mask & 1) {
        attributes->max_thread_level = (int)strtol(mode, NULL, 10);
    }
    return 0;
}
