#include "io/hdf5/h5_packing.h"

#include "io/hdf5/h5_input.h"

#include <math.h>
#include <strings.h>

static double unwrapped(const Packing *packing, double stored)
{
    return stored < 0 ? stored + packing->wrap : stored;
}

/* An attribute's numbers, as the dataset would give them. */
static void match_type(const Packing *packing, hid_t type, double *numbers, int count)
{
    bool is_single = H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
    for (int i = 0; i < count; i++) {
        numbers[i] = is_single ? (float)numbers[i] : unwrapped(packing, numbers[i]);
    }
}

static bool is_float_attribute(H5File *file, const char *dataset, const char *name)
{
    hid_t attribute = H5Aopen_by_name(file->id, dataset, name, H5P_DEFAULT, H5P_DEFAULT);
    hid_t type = H5Aget_type(attribute);
    bool is_float = H5Tget_class(type) == H5T_FLOAT;
    H5Tclose(type);
    H5Aclose(attribute);
    return is_float;
}

/* Limits should be in the stored type. Floats beside packed integers are limits of the values. */
static void read_limits(H5File *file, const char *name, hid_t type, Packing *packing)
{
    double *valid = packing->valid;
    h5_find_numbers(file, name, "valid_range", 2, valid);
    h5_find_numbers(file, name, "valid_min", 1, &valid[0]);
    h5_find_numbers(file, name, "valid_max", 1, &valid[1]);
    if (H5Tget_class(type) == H5T_INTEGER && (is_float_attribute(file, name, "valid_range") ||
                                              is_float_attribute(file, name, "valid_min") ||
                                              is_float_attribute(file, name, "valid_max"))) {
        double ends[] = {rint((valid[0] - packing->offset) / packing->scale),
                         rint((valid[1] - packing->offset) / packing->scale)};
        valid[0] = fmin(ends[0], ends[1]);
        valid[1] = fmax(ends[0], ends[1]);
    } else {
        match_type(packing, type, valid, 2);
    }
}

/* Without a _FillValue, netCDF marks what was never written with its type's own, unless that is a
 * byte. */
static bool find_default_fill(H5File *file, const char *name, hid_t dataset, hid_t type,
                              double *fill)
{
    bool is_netcdf = h5_has_attribute(file, "/", "_NCProperties") ||
                     h5_has_attribute(file, name, "_Netcdf4Coordinates");
    hid_t creation = h5_checked(file, H5Dget_create_plist(dataset), name);
    bool found = is_netcdf && H5Tget_size(type) > 1 &&
                 H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, fill) >= 0 && *fill != 0;
    H5Pclose(creation);
    return found;
}

static void read_missing(H5File *file, const char *name, hid_t dataset, hid_t type,
                         Packing *packing)
{
    double *missing = packing->missing;
    int count = h5_find_numbers(file, name, "_FillValue", 1, missing);
    count = count ? count : find_default_fill(file, name, dataset, type, missing);
    count +=
        h5_find_numbers(file, name, "missing_value", MOST_MISSING_VALUES - count, missing + count);
    match_type(packing, type, missing, count);
    packing->missing_count = count;
}

static double read_wrap(H5File *file, const char *name, hid_t type)
{
    char answer[8] = "";
    if (H5Tget_class(type) == H5T_INTEGER && h5_has_attribute(file, name, "_Unsigned")) {
        h5_read_text(file, name, "_Unsigned", answer, sizeof answer);
    }
    return strcasecmp(answer, "true") == 0 ? ldexp(1, 8 * (int)H5Tget_size(type)) : 0;
}

Packing h5_read_packing(H5File *file, const char *name)
{
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, name, H5P_DEFAULT), name);
    hid_t type = h5_checked(file, H5Dget_type(dataset), name);
    Packing packing = {
        .scale = 1, .wrap = read_wrap(file, name, type), .valid = {-INFINITY, INFINITY}};
    h5_find_numbers(file, name, "scale_factor", 1, &packing.scale);
    h5_find_numbers(file, name, "add_offset", 1, &packing.offset);
    if (!isnormal(packing.scale) || !isfinite(packing.offset)) {
        h5_refuse(file, bad_input("%s: its scale_factor or add_offset is out of range", name));
    }
    read_limits(file, name, type, &packing);
    read_missing(file, name, dataset, type, &packing);
    H5Tclose(type);
    H5Dclose(dataset);
    return packing;
}

bool packing_changes_values(const Packing *packing)
{
    return packing->scale != 1 || packing->offset != 0 || packing->wrap != 0;
}

static bool is_missing(const Packing *packing, double stored)
{
    bool found = stored < packing->valid[0] || stored > packing->valid[1];
    for (int m = 0; m < packing->missing_count; m++) {
        found |= stored == packing->missing[m] || (isnan(stored) && isnan(packing->missing[m]));
    }
    return found;
}

int64_t packing_unpack(const Packing *packing, double *numbers, int64_t count)
{
    bool changes = packing_changes_values(packing);
    for (int64_t i = 0; i < count; i++) {
        double stored = unwrapped(packing, numbers[i]);
        if (is_missing(packing, stored)) {
            return i;
        }
        if (changes) {
            numbers[i] = stored * packing->scale + packing->offset;
        }
    }
    return count;
}
