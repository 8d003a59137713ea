// The course that solve and resume share: from a solver to a result or a stop, with a summary. Calls are collective.
#pragma once

#include "invocation.h"

typedef PetscErrorCode JobFn(HjSolver solver, const Invocation *invocation);

/// Give `work` a new solver, and destroy that afterwards.
PetscErrorCode JobWithSolver(JobFn *work, const Invocation *invocation);

/// After an error that may have struck one rank alone, that has to wait until all ranks have met, and is done by this.
PetscErrorCode JobRelease(void);

/// Leave the solver's study to JobRelease() as well.
void JobAbandonStudy(HjStudy study);

/// Let `prepare` state the run, then set up, solve, and write the result and the summary of -json.
PetscErrorCode JobRun(JobFn *prepare, HjSolver solver, const Invocation *invocation);

/// Write and return the default name of an output: that of its source, in this folder, with another ending.
const char *JobNameAfter(const char *source, const char *ending, char path[PETSC_MAX_PATH_LEN]);

/// Refuse the `path` of an option if it is the same file as `other`, which is `what`. Either may be NULL.
PetscErrorCode JobRefuseClash(const char *option, const char *path, const char *what, const char *other);

/// The same for a summary and any of a result's files. Either may be NULL.
PetscErrorCode JobRefuseSummaryOnResult(const char *summary, const char *result);
