// What is said about traced paths: how they end, and how well they keep the graph, the energy balance and `conserved`.
#pragma once

#include "analysis/trace/paths.h"

typedef struct HjReport_ *HjReport;

/// What the recipe names must outlive it. Release with HjReportDestroy().
PetscErrorCode HjReportCreate(const HjTracerRecipe *recipe, HjReport *report);
PetscErrorCode HjReportDestroy(HjReport *report);

/// Count in a path of this rank. They come in the order of their starts.
void HjReportAdd(HjReport report, const HjPath *path);

/// Write the cause if a lone path cannot begin, and return the error that it calls for, or else 0.
PetscErrorCode HjReportRefuseStart(HjReport report, char message[]);

/// Print to `file` of rank 0, unless it is NULL. Raise an error for paths that fail or meet a caustic. Collective.
PetscErrorCode HjReportConclude(MPI_Comm comm, HjReport report, FILE *file);
