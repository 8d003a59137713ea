// A study's table on the screen and in JSON. The calls are collective.
#pragma once

#include <petscviewer.h>

#include "analysis/study/table.h"
#include "io/json.h"

/// A line on the last level that is done.
PetscErrorCode HjStudyPrintLevel(const HjStudyTable *table, PetscViewer viewer);

/// The rows of the levels that are done, and what they say.
PetscErrorCode HjStudyPrintTable(const HjStudyTable *table, PetscViewer viewer);

void HjStudyAddToJson(const HjStudyTable *table, HjJson json);
