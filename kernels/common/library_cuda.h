/* NVIDIA's libraries are loaded when they are first needed. cuBLAS's 600 MB would otherwise add a
 * third of a second to the start of every rank of every command. */
#pragma once

#include "base/status.h"

typedef struct {
    const char *title;
    void *handle;
} Library;

/* Of a file such as libcublas.so.13. The library stays until the process ends. */
Status library_open(const char *title, const char *stem, int version, Library *library);
Status library_find(Library library, const char *name, void *function);

/* For a list of functions: a struct's member for each, and the call that fills it in. */
#define LIBRARY_MEMBER(name) __typeof__ (&(name))(name);
#define LIBRARY_FIND(name) TRY(library_find(library, #name, &functions->name));
