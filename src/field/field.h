// A measured array as a function on a box, for use in formulas.
#pragma once

#include "field/array.h"
#include "formula/graph.h"

typedef struct {
  double lower, upper;
  bool is_periodic;
} HjFieldAxis;

typedef struct {
  const char *name;    ///< In formulas.
  const char *place;   ///< "problem.yaml:12", for messages.
  const char *path;    ///< Of the HDF5 file.
  const char *dataset; ///< NULL for the copy that HjFieldsCopy() has put there.
} HjFieldOrigin;

typedef struct HjField_ {
  char *name, *path;
  bool is_copy;
  HjArray array;
  HjFieldAxis axes[HJ_MAX_COORDINATES];
  double inverse_spacing[HJ_MAX_COORDINATES];
  double range[2];   ///< By HjSide: what no interpolated value leaves.
  uint64_t checksum; ///< Of the shape and the samples.
} * HjField;

/// Open a field and check all its samples, each rank a share. Collective. Release with HjFieldDestroy(), also after a
/// failure.
PetscErrorCode HjFieldOpen(MPI_Comm comm, const HjFieldOrigin *origin, int dim, const HjFieldAxis axes[],
                           HjField *field);
PetscErrorCode HjFieldDestroy(HjField *field);

/// The field at `point[dim]`. It must outlive every evaluation of the formula.
HjFormula HjFieldGetFormula(HjField field, HjGraph graph, const HjFormula point[]);

/// Refuse to write to `path` if a field is read from that file. Collective.
PetscErrorCode HjFieldsProtect(MPI_Comm comm, int count, const HjField fields[], const char *path);

/// The room that HjFieldsCopy() needs in a file.
size_t HjFieldsCountBytes(int count, const HjField fields[]);

/// Copy fields into a file that is open on all ranks. Collective; tells whether this rank has succeeded.
bool HjFieldsCopy(MPI_Comm comm, int count, const HjField fields[], hid_t file);

/// Fails if the copy in the file at `path` is missing or damaged. Collective.
PetscErrorCode HjFieldCompareWithCopy(MPI_Comm comm, HjField field, const char *path, bool *is_same);

/// Fail unless every read so far has succeeded, and the closed file at `path` holds sound copies. Collective.
PetscErrorCode HjFieldsReadBack(MPI_Comm comm, int count, const HjField fields[], const char *path);
