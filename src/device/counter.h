/* A count that one thread raises and others wait for: how the CPU's streams signal each other. */
#pragma once

#include "device/device.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const Device *device; /* with whose kernels the waiters share the cores */
    atomic_llong value;
    atomic_llong awaited; /* the least value that a sleeper waits for */
    pthread_mutex_t mutex;
    pthread_cond_t raised;
} Counter;

void counter_start(Counter *counter, const Device *device);

/* Whoever sees the new value also sees all that the raising thread wrote before. */
void counter_raise(Counter *counter);

/* False if the count is still below `value` after `patience` seconds. */
bool counter_await(Counter *counter, int64_t value, double patience);
