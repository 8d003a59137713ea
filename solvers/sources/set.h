// A set where a formula in q is <= 0. Interval arithmetic finds its parts between the nodes, however thin they are.
#pragma once

#include "problem/problem.h"
#include "solvers/sources/window.h"

typedef struct HjSet_ *HjSet;

/// Marks of a node. Bit `axis` says that the set touches the way from it to the next node along that axis, which is not
/// looked for if either is inside.
enum {
  HJ_MARK_NEAR = 1 << HJ_MAX_COORDINATES, ///< The set's edge may lie in the cell whose lowest corner the node is.
  HJ_MARK_INSIDE = 2 * HJ_MARK_NEAR,
};

/// Release with HjSetDestroy().
PetscErrorCode HjSetCreate(HjProblem problem, HjFormula level, HjSet *set);
PetscErrorCode HjSetDestroy(HjSet *set);

/// Append to `*parts[*count]` the sets of which `level`, if it is a minimum, is the union: each costs little where the
/// others lie. Release `*parts` with PetscFree().
PetscErrorCode HjSetSplit(HjGraph graph, HjFormula level, int *count, HjFormula **parts);

/// Add to `marks[node of the window]`. If the level, which is on `line` of the file, is NaN at a node, say so in
/// `message`: see HjFail().
PetscErrorCode HjSetMark(HjSet set, const HjWindow *window, int line, unsigned char marks[], char message[]);

typedef struct {
  HjTuple ends[2];
  bool is_cut;
} HjChord;

/// Set `is_cut` on those chords that the set touches.
void HjSetCut(HjSet set, int count, HjChord chords[]);

/// Put sets in the order that HjSetsCut() needs.
void HjSetsArrange(int count, HjSet sets[]);

/// HjSetCut() for many sets, and chords within the ranges. Sets that are far from the chords cost nothing.
void HjSetsCut(int num_sets, const HjSet sets[], int count, HjChord chords[]);

/// Look for a point of the set in the box whose opposite corners are the ends of a chord. Its level may miss zero by
/// round-off beside that at `point`, which the one found replaces.
bool HjSetFindPoint(HjSet set, const HjChord *box, HjTuple point);
