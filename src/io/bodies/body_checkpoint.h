/* Bodies in a checkpoint. Through body_file.h, such a checkpoint is also valid input. */
#pragma once

#include "io/bodies/body_file.h"
#include "io/checkpoint/checkpoint.h"

Status body_checkpoint_add(CheckpointContents *contents, const BodyHeader *header,
                           const Bodies *bodies);

/* An open checkpoint as a file of bodies. It stays the caller's: do not close the file. */
Status body_checkpoint_view(Checkpoint *checkpoint, BodyFile *file);
