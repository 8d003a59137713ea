// The items of a YAML file, and refusals that point at one of them.
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "formula/graph.h"
#include "problem/arena.h"

/// Every rank holds the same document, so that every rank refuses it with the same message.
typedef struct {
  MPI_Comm comm;
  const char *path, *text;
  HjGraph graph;  ///< Once it is exhausted, that is the true cause of any refusal.
  int num_limits; ///< Calls of HjDocumentImposeLimits() that are in force.
  HjArena arena;  ///< For its items, and for messages about them.
} HjDocument;

typedef struct HjItem HjItem;

typedef struct {
  const HjItem *key, *value; ///< A key is always text. The entries of a list have none.
} HjEntry;

struct HjItem {
  HjDocument *document;
  int line, column;   ///< From 1.
  const char *option; ///< Of an item from the command line, which has no line; otherwise NULL.
  enum { HJ_ITEM_TEXT, HJ_ITEM_EMPTY, HJ_ITEM_LIST, HJ_ITEM_MAPPING } kind;
  const char *text; ///< Never NULL.
  int count;
  HjEntry *entries;
};

/// Refuse the file unless the condition holds, with a message that starts at the item's place.
#define HjRequire(condition, item, ...)                                                                                \
  PetscCheck(condition, (item)->document->comm, HJ_ERROR_INPUT, "%s", HjItemDescribe(item, __VA_ARGS__))
#define HjRefuse(item, ...) SETERRQ((item)->document->comm, HJ_ERROR_INPUT, "%s", HjItemDescribe(item, __VA_ARGS__))

/// "path:line:column: message", on one line.
__attribute__((format(printf, 2, 3))) const char *HjItemDescribe(const HjItem *item, const char *format, ...);

/// Hold the graph to the limits on the size of formulas while some are read. Lifting them refuses `item` if they were
/// exceeded, and otherwise passes on the `status` of the reading.
void HjDocumentImposeLimits(HjDocument *document);
PetscErrorCode HjDocumentLiftLimits(const HjItem *item, PetscErrorCode status);

/// An empty item.
HjItem *HjItemCreate(HjDocument *document, int line, int column);

/// An item for the value of an option on the command line.
const HjItem *HjItemFromOption(HjDocument *document, const char *option, const char *text);

/// Split "a=1,b=max(2, 3)" into a mapping, in which a key may be repeated.
PetscErrorCode HjItemSplitSettings(const HjItem *item, const HjItem **mapping);

/// Add an entry to a list or a mapping.
void HjItemAppend(HjItem *collection, HjEntry entry);

/// The text of the document from the item's place on.
const char *HjItemGetSource(const HjItem *item);

/// An item that stands for the place `offset` bytes into the text of the document, or of an item.
const HjItem *HjDocumentPointAt(HjDocument *document, size_t offset);
const HjItem *HjItemPointAt(const HjItem *item, size_t offset);

/// An item at the same place, whose text is `text[length]` without the blanks around it.
const HjItem *HjItemWithText(const HjItem *item, const char *text, size_t length);

/// The entry under a key of a mapping. One that is absent has a NULL key and an empty value at the mapping's place.
HjEntry HjItemFind(const HjItem *mapping, const char *key);

/// Refuse a value that is neither a mapping nor empty. `example` shows the user what is expected.
PetscErrorCode HjEntryRequireMapping(HjEntry entry, const char *example);

/// The entries of a list. A lone text or mapping counts as a list of one.
const HjItem *HjItemAsList(const HjItem *item);

/// Read true or false, in any of YAML's spellings.
PetscErrorCode HjEntryReadFlag(HjEntry entry, bool *flag);

/// Find the item's text among `words[count]`, or refuse it as an unknown `noun`. `index` may be NULL.
PetscErrorCode HjItemChoose(const HjItem *item, const char *noun, int count, const char *const words[], int *index);

/// Refuse any key of a mapping that is not among `keys[count]`.
PetscErrorCode HjItemRequireKeys(const HjItem *mapping, int count, const char *const keys[]);

/// Refuse any key of a mapping that is among `keys[count]`, which belong elsewhere. `remedy` says where.
PetscErrorCode HjItemRefuseMisplaced(const HjItem *mapping, int count, const char *const keys[], const char *remedy);

#define HJ_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/// At least one word, with commas between them, for a message. A long list is cut short.
const char *HjListWords(HjArena *arena, int count, const char *const words[]);
