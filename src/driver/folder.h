/* A run's folder. It holds a run if it has any file with a name that slabwise writes; the run is
 * slabwise's own, and may be overwritten or resumed, if its run.ini says so. */
#pragma once

#include "io/path.h"

#define RUN_FILE_NAME "run.ini"
#define SUMMARY_NAME "summary.json"
#define DIAGNOSTICS_NAME "diagnostics.csv"
#define CHECKPOINT_NAME "checkpoint.hdf5"
#define PREVIOUS_CHECKPOINT_NAME "checkpoint.prev.hdf5"
#define SET_ASIDE_NAME "set-aside"

#define RUN_FILE_OPENING "# Written by slabwise"

Status folder_snapshot_path(const char *folder, int64_t number, Path path);
Status folder_power_path(const char *folder, int64_t number, Path path);

/* Of the list of io/receipts.h. */
Status folder_receipts_path(const char *folder, Path path);

Status folder_remove_checkpoint(const char *folder);

bool folder_is_ours(const char *folder);

typedef enum {
    FILE_FOREIGN,
    FILE_DRAFT,
    FILE_RUN_FILE,
    FILE_SUMMARY,
    FILE_DIAGNOSTICS,
    FILE_CHECKPOINT,
    FILE_PREVIOUS_CHECKPOINT,
    FILE_SNAPSHOT, /* or its power spectrum */
} FileKind;

typedef struct {
    FileKind kind;
    int64_t number; /* of a snapshot */
    const char *path;
} FolderFile;

/* What a file of this name would be; the path is left out. */
FolderFile folder_classify(const char *name);

/* Whether a file with such a name also opens as slabwise's own do. */
bool folder_file_is_ours(FolderFile file);

/* Visits all but the foreign files, of a folder that need not exist. */
Status folder_visit(const char *folder, Status (*visit)(void *context, FolderFile file),
                    void *context);

/* A free name for a file that is set aside. Creates the folder of such files. */
Status folder_aside_path(const char *folder, const char *name, Path path);

/* Moves a file of the folder there. */
Status folder_set_aside(const char *folder, const char *name);
