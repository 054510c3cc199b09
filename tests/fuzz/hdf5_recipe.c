#include "fuzz/hdf5_recipe.h"

#include <ctype.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NUMBERS = 20, MOST_SIDES = 3, MOST_WRITTEN = 1024 };

typedef struct {
    char kind;
    const char *text;
    int count;
    double numbers[MOST_NUMBERS];
} Value;

static Value parse_numbers(char kind, const char *text)
{
    Value value = {.kind = kind, .text = text};
    const char *rest = value.text;
    for (char *end; value.count < MOST_NUMBERS; rest = end) {
        value.numbers[value.count] = strtod(rest, &end);
        if (end == rest) {
            break;
        }
        value.count++;
    }
    return value;
}

static Value parse_value(const char *text)
{
    return parse_numbers(*text, text + (text[0] && text[1] ? 2 : strlen(text)));
}

static hid_t make_type(const Value *value)
{
    int kind = tolower((unsigned char)value->kind);
    hid_t type = H5Tcopy(kind == 'f'                  ? H5T_IEEE_F32BE
                         : kind == 'i'                ? H5T_STD_I32LE
                         : kind == 'u'                ? H5T_STD_U64LE
                         : kind == 's' || kind == 'v' ? H5T_C_S1
                                                      : H5T_IEEE_F64LE);
    if (H5Tget_class(type) == H5T_STRING) {
        H5Tset_size(type, kind == 'v' ? H5T_VARIABLE : strlen(value->text) + 1);
    }
    return type;
}

static void add_attribute(hid_t file, hid_t links, const char *group, const char *name, Value value)
{
    H5Gclose(H5Gcreate2(file, group, links, H5P_DEFAULT, H5P_DEFAULT));
    hid_t type = make_type(&value);
    bool is_text = H5Tget_class(type) == H5T_STRING;
    hid_t space = H5Screate_simple(1, &(hsize_t){is_text ? 1 : (hsize_t)value.count}, NULL);
    hid_t attribute =
        H5Acreate_by_name(file, group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const void *text = H5Tis_variable_str(type) > 0 ? (const void *)&value.text : value.text;
    H5Awrite(attribute, is_text ? type : H5T_NATIVE_DOUBLE, is_text ? text : value.numbers);
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

static void add_dataset(hid_t file, hid_t links, const char *path, Value value)
{
    int dimensions = value.count < MOST_SIDES ? value.count : MOST_SIDES;
    hsize_t sides[MOST_SIDES];
    double size = 1;
    for (int d = 0; d < dimensions; d++) {
        sides[d] = value.numbers[d] >= 0 && value.numbers[d] < 1e18 ? (hsize_t)value.numbers[d] : 0;
        size *= (double)sides[d];
    }
    hid_t type = make_type(&value);
    hid_t space = H5Screate_simple(dimensions, sides, NULL);
    hid_t dataset = size < 1e18
                        ? H5Dcreate2(file, path, type, space, links, H5P_DEFAULT, H5P_DEFAULT)
                        : H5I_INVALID_HID;
    if (size <= MOST_WRITTEN && islower((unsigned char)value.kind)) {
        const char *colon = strchr(value.text, ':');
        Value given = parse_numbers(value.kind, colon ? colon + 1 : "");
        double values[MOST_WRITTEN];
        for (int i = 0; i < MOST_WRITTEN; i++) {
            values[i] = i < given.count ? given.numbers[i] : i + 1;
        }
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    }
    H5Dclose(dataset);
    H5Sclose(space);
    H5Tclose(type);
}

bool hdf5_recipe_write(const char *path, char *recipe)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    for (char *line; (line = strsep(&recipe, "\n")) != NULL;) {
        char *name = strsep(&line, "=");
        char *group = strsep(&name, "@");
        if (line && name) {
            add_attribute(file, links, group, name, parse_value(line));
        } else if (line) {
            add_dataset(file, links, group, parse_value(line));
        }
    }
    H5Pclose(links);
    return H5Fclose(file) >= 0;
}
