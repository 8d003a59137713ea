// Reading PETSc's database of options, and refusing what nothing has read from it.
#pragma once

#include "invocation.h"

#define MAX_COUNTS 16

/// The value of an option in PETSc's database, or NULL.
PetscErrorCode OptionGetText(const char *name, const char **text);

/// An absent one is false.
PetscErrorCode OptionGetFlag(const char *name, bool *flag);

/// The positive whole numbers that an option gives as formulas, in `counts[capacity]`, at most MAX_COUNTS.
/// An absent one gives none.
PetscErrorCode OptionGetCounts(const char *name, int capacity, int counts[], int *num_counts);

typedef enum { BEFORE_SET_UP, BEFORE_SOLVE, AFTER_WORK } Moment;

/// Refuse an option that the user gave and nothing has read, unless PETSc's solvers may still read it after this
/// `moment`. Collective.
PetscErrorCode OptionsRefuseUnused(const Invocation *invocation, Moment moment);

/// Refuse an option for a kind of solver that this solve lacks, which PETSc may read all the same. Collective.
PetscErrorCode OptionsRefuseIdle(const Invocation *invocation, HjSolver solver);
