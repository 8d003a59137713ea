// Convergence studies. Part of hamjac.h.
#pragma once

/// One problem on ever finer grids: create, change settings, set up, run, destroy. All calls are collective.
typedef struct HjStudy_ *HjStudy;

/// `solver` has read its problem and is not set up. Its settings give the coarsest of the `num_levels` levels, each of
/// which halves every spacing, and its progress viewer gets the table. It must outlive the study, and may serve others.
/// Release with HjStudyDestroy(), also after a failure.
PetscErrorCode HjStudyCreate(HjSolver solver, int num_levels, HjStudy *study);
PetscErrorCode HjStudyDestroy(HjStudy *study);

/// Leave out of the norms the set where a formula in t and q is <= 0, or where a comparison holds. Sets add up, and
/// commas may separate several.
PetscErrorCode HjStudyExclude(HjStudy study, const char *formulas);

/// Keep the tables and the figure in a folder, which is created if need be. They are written after every level.
PetscErrorCode HjStudySetFolder(HjStudy study, const char *folder);

/// The names of the files that a study may write or remove in its folder, ended by NULL.
const char *const *HjStudyGetFileNames(void);

/// Validate the settings, load the kernel and read PETSc's options. It removes the tolerances of SNES and KSP from
/// their database, since a study chooses its own. It fails if characteristics cross.
PetscErrorCode HjStudySetUp(HjStudy study);

PetscErrorCode HjStudyRun(HjStudy study);

/// The l1, l2 and maximum norms of an unknown's error on a level that is done, and the orders at which they fell from
/// the level before, as in convergence.csv. NaN stands for an empty cell, and for the finest level if that has nothing
/// to be compared with.
PetscErrorCode HjStudyGetErrors(HjStudy study, int unknown, int level, double errors[3], double orders[3]);

/// Write a JSON summary of the levels that are done. Its status is "failed" until HjStudyRun() has succeeded.
PetscErrorCode HjStudyWriteSummary(HjStudy study, const char *path);
