#include "nbody/cosmology/spectrum.h"

#include "base/quadrature.h"
#include "nbody/cosmology/cosmology.h"

#include <math.h>
#include <stdlib.h>

double spectrum_at(const Spectrum *spectrum, double wave)
{
    return spectrum->scale * (spectrum->table.rows
                                  ? power_table_at(&spectrum->table, wave)
                                  : pow(wave, spectrum->index) *
                                        pow(eisenstein_hu_transfer(&spectrum->fit, wave), 2));
}

double spectrum_sigma8(const Spectrum *spectrum)
{
    enum { INTERVALS = 4096 };
    const double least = 1e-4;
    const double step = log(100 / least) / INTERVALS;
    double sum = 0;
    for (int i = 0; i <= INTERVALS; i++) {
        double wave = least * exp(i * step);
        double x = 8 * wave;
        double window = 3 * (sin(x) - x * cos(x)) / pow(x, 3);
        sum += simpson_weight(i, INTERVALS) * pow(wave, 3) * spectrum_at(spectrum, wave) * window *
               window;
    }
    return sqrt(sum * step / (2 * M_PI * M_PI));
}

void spectrum_free(Spectrum *spectrum)
{
    free(spectrum->table.rows);
    *spectrum = (Spectrum){0};
}
