#include "io/hdf5/h5_input.h"

#include "base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A dataset may be far larger than its file, since unwritten chunks take no room and zeros
 * compress well. Beyond both of these limits, its stated size is taken to be false. */
static const double MOST_UNQUESTIONED_VALUES = 1 << 27;
static const double MOST_VALUES_IN_A_BYTE = 1 << 16;

static double read_spelt_number(H5File *file, const char *group, const char *name)
{
    char text[64] = "";
    double value = NAN;
    h5_read_text(file, group, name, text, sizeof text);
    if (!parse_real(text, &value)) {
        h5_refuse(file, bad_input("%s/%s is not a number", group, name));
    }
    return value;
}

int h5_find_numbers(H5File *file, const char *group, const char *name, int most, double *values)
{
    if (!h5_has_attribute(file, group, name)) {
        return 0;
    }
    hid_t attribute =
        h5_checked(file, H5Aopen_by_name(file->id, group, name, H5P_DEFAULT, H5P_DEFAULT), name);
    hid_t space = h5_checked(file, H5Aget_space(attribute), name);
    hid_t type = h5_checked(file, H5Aget_type(attribute), name);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    if (count < 0 || count > most) {
        h5_refuse(file, bad_input("%s/%s should have at most %d value(s)", group, name, most));
    } else if (count == 1 && H5Tget_class(type) == H5T_STRING) {
        *values = read_spelt_number(file, group, name);
    } else if (count > 0) {
        h5_checked(file, H5Aread(attribute, H5T_NATIVE_DOUBLE, values), name);
    }
    H5Tclose(type);
    H5Sclose(space);
    H5Aclose(attribute);
    return file->status ? 0 : (int)count;
}

double h5_find_number(H5File *file, const char *group, const char *name)
{
    double value = NAN;
    return h5_find_numbers(file, group, name, 1, &value) == 1 ? value : NAN;
}

static Status check_filters(hid_t creation)
{
    for (int f = 0; f < H5Pget_nfilters(creation); f++) {
        char name[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)f, NULL, NULL, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail(filter) <= 0) {
            return bad_input("is compressed with '%s', which this HDF5 lacks; use gzip, or set "
                             "HDF5_PLUGIN_PATH",
                             name);
        }
    }
    return OK;
}

/* HDF5 looks where the name leads, and beside the file. */
Status h5_find_source(H5File *file, hid_t creation, size_t index, Path source)
{
    Path path = "";
    Path name = "";
    h5_checked(file, H5Fget_name(file->id, path, sizeof path), "its name");
    H5Pget_virtual_filename(creation, index, name, sizeof name - 1);
    bool is_own = strcmp(name, ".") == 0;
    return is_own || path_exists(name)
               ? path_format(source, "%s", is_own ? path : name)
               : path_beside(path, *name == '/' ? path_name(name) : name, source);
}

/* Adds the sizes of the files that a virtual dataset draws on. HDF5 may be told where to look for
 * them, and a name may be a pattern. */
static Status weigh_sources(H5File *file, hid_t creation, double *bytes)
{
    size_t count = 0;
    h5_checked(file, H5Pget_virtual_count(creation, &count), "its sources");
    for (size_t s = 0; s < count && !file->status; s++) {
        Path source;
        TRY(h5_find_source(file, creation, s, source));
        if (getenv("HDF5_VDS_PREFIX") || strchr(path_name(source), '%')) {
            *bytes = INFINITY;
            return OK;
        }
        int64_t found = 0;
        TRY(status_at(path_input_bytes(source, &found), "is virtual, and lacks a source"));
        *bytes += (double)found;
    }
    return OK;
}

static Status check_claim(H5File *file, hid_t dataset, double bytes)
{
    hsize_t extent[H5S_MAX_RANK] = {0};
    hid_t space = h5_checked(file, H5Dget_space(dataset), "its shape");
    int dimensions = H5Sget_simple_extent_dims(space, extent, NULL);
    H5Sclose(space);
    double values = 1;
    for (int d = 0; d < dimensions; d++) {
        values *= (double)extent[d];
    }
    return values > fmax(MOST_UNQUESTIONED_VALUES, MOST_VALUES_IN_A_BYTE * bytes)
               ? bad_input("claims %.3g values, far more than %s can hold", values,
                           format_bytes(bytes).text)
               : OK;
}

Status h5_check_values(H5File *file, hid_t dataset)
{
    hsize_t own = 0;
    h5_checked(file, H5Fget_filesize(file->id, &own), "its size");
    hid_t creation = h5_checked(file, H5Dget_create_plist(dataset), "its properties");
    double bytes = H5Pget_external_count(creation) > 0 ? INFINITY : (double)own;
    Status status = check_filters(creation);
    if (!status && H5Pget_layout(creation) == H5D_VIRTUAL) {
        status = weigh_sources(file, creation, &bytes);
    }
    H5Pclose(creation);
    return status ? status : check_claim(file, dataset, bytes);
}

static bool is_written(H5File *file, hid_t dataset)
{
    hid_t creation = h5_checked(file, H5Dget_create_plist(dataset), "its properties");
    bool is_virtual = H5Pget_layout(creation) == H5D_VIRTUAL;
    H5Pclose(creation);
    return is_virtual || H5Dget_storage_size(dataset) > 0;
}

bool h5_check_numbers(H5File *file, const char *name)
{
    hid_t dataset = h5_checked(file, H5Dopen2(file->id, name, H5P_DEFAULT), name);
    hid_t type = h5_checked(file, H5Dget_type(dataset), name);
    bool is_unsigned = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE;
    h5_refuse(file, status_at(h5_check_values(file, dataset), "%s", name));
    if (!is_written(file, dataset)) {
        h5_refuse(file, bad_input("%s: its values were never written", name));
    }
    H5Tclose(type);
    H5Dclose(dataset);
    return is_unsigned;
}
