/* One update of all bodies' velocities and positions. */
#pragma once

/* v = keep v + kick a, then x += drift v. Without expansion, `keep` is 1. */
typedef struct {
    double keep;
    double kick;
    double drift;
} KickDrift;
