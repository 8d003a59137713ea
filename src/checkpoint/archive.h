// What a solver needs to go on from where it stood, by name. One function of the solver serves to save it and to load
// it.
#pragma once

#include "meshes/grid.h"

typedef struct HjArchive_ *HjArchive;

/// Pass each part of a solver's history to the calls below, in any order. Collective.
typedef PetscErrorCode HjHistoryFn(void *solver, HjArchive archive);

/// Whether the calls below overwrite their arguments. Otherwise they only read them.
bool HjArchiveIsLoading(HjArchive archive);

/// For a part that not every history has: when loading, set `*is_present` to whether the file holds `name`.
void HjArchiveAskFor(HjArchive archive, const char *name, bool *is_present);

/// Put `prefix`, which is not copied, before the names of the calls that follow. It is "" at first.
void HjArchiveSetPrefix(HjArchive archive, const char *prefix);

/// Values that are the same on all ranks. They come back exactly, infinities and NaN included.
PetscErrorCode HjArchiveNumbers(HjArchive archive, const char *name, int count, double values[]);
PetscErrorCode HjArchiveInteger(HjArchive archive, const char *name, int *value);
PetscErrorCode HjArchiveFlag(HjArchive archive, const char *name, bool *value);

/// A vector with any number of components on a grid, which may be cut differently when it is loaded. When saving, it
/// may be locked for reading, and stays unchanged until the save is complete.
PetscErrorCode HjArchiveVector(HjArchive archive, const char *name, HjGrid grid, Vec vector);

/// A loaded text is a new string. Release it with PetscFree(). NULL is saved as an empty text.
PetscErrorCode HjArchiveText(HjArchive archive, const char *name, char **text);

/// Write what `history` passes to a file that appears whole and verified, or not at all. With `is_trial`, remove it in
/// place of giving it its name. Collective.
PetscErrorCode HjArchiveSave(MPI_Comm comm, const char *path, bool is_trial, HjHistoryFn *history, void *solver);

/// Open a file for loading, and verify all of it. If it is not sound, the archive is NULL and `damage[HJ_MESSAGE_SIZE]`
/// says why, as in "is cut short". Collective. Release with HjArchiveClose().
PetscErrorCode HjArchiveOpen(MPI_Comm comm, const char *path, HjArchive *archive, char damage[]);
PetscErrorCode HjArchiveClose(HjArchive *archive);
