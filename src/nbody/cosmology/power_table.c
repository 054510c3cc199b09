#include "nbody/cosmology/power_table.h"

#include <math.h>

bool power_table_covers(const PowerTable *table, double least, double most)
{
    return table->rows[0].wave <= least && table->rows[table->count - 1].wave >= most;
}

/* Linear in the logarithms. */
double power_table_at(const PowerTable *table, double wave)
{
    if (!power_table_covers(table, wave, wave)) {
        return 0;
    }
    const PowerRow *low = table->rows;
    const PowerRow *high = low + table->count - 1;
    while (high - low > 1) {
        const PowerRow *middle = low + (high - low) / 2;
        *(middle->wave <= wave ? &low : &high) = middle;
    }
    return low->power *
           pow(high->power / low->power, log(wave / low->wave) / log(high->wave / low->wave));
}
