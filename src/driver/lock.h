/* Keeps two live runs out of one folder. The lock is the kernel's, so it ends with its process,
 * however that ends; the file only says who holds it. */
#pragma once

#include "base/log.h"
#include "io/path.h"

/* Start it zeroed. */
typedef struct {
    Path path;
    int descriptor;
    Path folder;
    int folder_descriptor;
    bool held;
} Lock;

/* Waits a few seconds for a holder that is being killed. Where the file system has no locks, it
 * warns and goes on. */
Status lock_take(Log *log, const char *folder, Lock *lock);
void lock_release(Lock *lock);

/* Fails if the folder's name no longer leads to the one that was locked: another run may have it
 * now. A lock that is not held passes. */
Status lock_check(const Lock *lock);
