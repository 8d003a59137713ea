// Steps for a study of a run in time, so short that their error does not show beside that in space.
//
// The error in time hardly depends on the grid, except beside data that moves. So it is measured once, by halving the
// steps on the coarsest level, and scaled to the steps and spacings of the others.
#pragma once

#include "analysis/study/table.h"

typedef struct {
  int order;                           ///< Of the steps.
  int rough_order;                     ///< The lowest that the equation has been seen to allow, or 0.
  int first_steps;                     ///< Of the coarsest level, before they were ever shortened.
  HjNorms errors[HJ_MAX_STUDY_FIELDS]; ///< In time, on the coarsest level.
} HjPacing;

/// Whether the order of the steps may be lower than the method's, because the equation may not be smooth in time.
bool HjPacingIsInDoubt(const HjStudyTable *table);

/// Lower the order to what the coarsest level's `errors` show: those between runs with twice and four times its steps.
void HjPacingCheckOrder(HjPacing *pacing, const HjStudyTable *table, const HjNorms errors[]);

/// Give the last level that is done its errors in time.
void HjPacingAssess(const HjPacing *pacing, HjStudyTable *table);

/// The number of steps for the next level after the coarsest. Stability may call for more.
double HjPacingGetNextSteps(const HjPacing *pacing, const HjStudyTable *table);

/// If a row shows the error in time, the number of steps with which to start again on the coarsest level. Otherwise,
/// or if that would take too many, 0.
double HjPacingGetRestart(const HjPacing *pacing, const HjStudyTable *table);
