// The names that formulas may use, and the reading of formulas that use them.
#pragma once

#include "formula/graph.h"
#include "problem/facts.h"

/// The kinds of variable are bits, so that a set of them says what a formula may depend on.
typedef enum {
  HJ_NAME_TIME = 1,
  HJ_NAME_COORDINATE = 2,
  HJ_NAME_MOMENTUM = 4,
  HJ_NAME_VELOCITY = 8,
  HJ_NAME_ACTION = 16, ///< S.
  HJ_NAME_PARAMETER = 32,
  HJ_NAME_DEFINITION = 64,
  HJ_NAME_FIELD = 128,
} HjNameKind;

enum { HJ_CONSTANT = 0, HJ_POSITION = HJ_NAME_TIME | HJ_NAME_COORDINATE, HJ_ANY_VARIABLE = HJ_NAME_PARAMETER - 1 };

typedef struct {
  const char *text;
  HjNameKind kind;
  const HjItem *key;   ///< Where the file declares it; NULL if it is reserved.
  const HjItem *value; ///< The text of a parameter or a definition, until it has been read into `formula`.
  HjFormula formula;
  const char *objection; ///< Why no formula may use it at present, with the remedy; or NULL.
  bool is_being_read;
} HjName;

/// Declare all names, call HjNamesSeal(), then read formulas. The memory belongs to the document.
typedef struct {
  HjDocument *document;
  HjGraph graph;
  int count;
  HjName *names;
  HjFacts facts;
  int num_locals;
  HjName *locals; ///< Names that only the next formula sees, and not the definitions that it uses. They hide others.
} HjNames;

/// Declare a name that every problem, or every direction, has. Return its new variable.
HjFormula HjNamesReserve(HjNames *names, const char *text, HjNameKind kind);

/// Declare each key of a mapping, as a coordinate, a parameter, a definition or a field.
PetscErrorCode HjNamesDeclare(HjNames *names, const HjItem *mapping, HjNameKind kind);

/// Refuse names that are declared twice.
PetscErrorCode HjNamesSeal(HjNames *names);

/// NULL if there is no such name.
HjName *HjNamesFind(const HjNames *names, const char *text);

/// Refuse a key that could not be a name in a formula, or that the language itself uses.
PetscErrorCode HjRequireName(const HjItem *key);

/// Read a parameter or a definition, if no formula has needed it yet.
PetscErrorCode HjNamesDefine(HjNames *names, HjName *name);

/// Read a formula that may depend on the kinds of variable in `allowed`. `what` names it in messages.
PetscErrorCode HjNamesReadFormula(HjNames *names, const HjItem *item, const char *what, int allowed,
                                  HjFormula *formula);

/// Read the formula of a set, which is where `*level` is <= 0. A bare comparison means the set where it holds.
PetscErrorCode HjNamesReadSet(HjNames *names, const HjItem *item, const char *what, int allowed, HjFormula *level);

/// Read a constant formula with a finite value.
PetscErrorCode HjNamesReadNumber(HjNames *names, const HjItem *item, const char *what, double *value);
