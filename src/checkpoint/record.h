// What a checkpoint says of its run: all that is needed to set it up again.
#pragma once

#include "checkpoint/archive.h"

/// It owns its texts. One that does not apply is NULL, or empty once it is loaded.
typedef struct {
  char *problem_path, *problem; ///< The name for messages, and the text.
  char *parameters;             ///< "a=1,b=0.5", with every value exact.
  char *solver_options;         ///< Those of PETSc's that change the answer: a line of "-name value" for each.
  char *result_path, *guess_path;
  char *options; ///< The command line, for the result.
  int order, snapshots, time_points, points[HJ_MAX_COORDINATES];
  bool is_spacetime;
} HjRecord;

/// Save the record, or load one that is zeroed. Release with HjRecordClear(), also after a failure.
PetscErrorCode HjRecordPass(HjRecord *record, HjArchive archive);
PetscErrorCode HjRecordClear(HjRecord *record);
