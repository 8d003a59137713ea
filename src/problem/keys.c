// What document.h offers to read keys and words, and to refuse those that do not fit.
#include <strings.h>

#include "formula/spelling.h"
#include "problem/document.h"

PetscErrorCode HjEntryRequireMapping(HjEntry entry, const char *example) {
  PetscFunctionBeginUser;
  HjRequire(!strpbrk(entry.value->text, ":="), entry.value,
            "'%s' takes keys with values; put a colon and a space after each key, as in %s: %s", entry.key->text,
            entry.key->text, example);
  HjRequire(entry.value->kind == HJ_ITEM_MAPPING || entry.value->kind == HJ_ITEM_EMPTY, entry.value,
            "'%s' takes keys with values; write it as in %s: %s", entry.key->text, entry.key->text, example);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEntryReadFlag(HjEntry entry, bool *flag) {
  PetscFunctionBeginUser;
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
  for (int i = 0; i < HJ_COUNT(words); i++) {
    if (strcasecmp(entry.value->text, words[i]) != 0) continue;
    *flag = i % 2;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  HjRefuse(entry.value, "'%s' is a switch; write true or false", entry.key->text);
}

const char *HjListWords(HjArena *arena, int count, const char *const words[]) {
  enum { MAX_LISTED = 24 };
  const char *list = words[0];
  for (int i = 1; i < count && i <= MAX_LISTED; i++)
    list = HjArenaPrint(arena, "%s, %s", list, i < MAX_LISTED ? words[i] : "...");
  return list;
}

PetscErrorCode HjItemChoose(const HjItem *item, const char *noun, int count, const char *const words[], int *index) {
  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) {
    if (strcmp(item->text, words[i]) != 0) continue;
    if (index) *index = i;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  HjRequire(count > 0, item, "unknown %s '%s'; the problem has none, so remove it", noun, item->text);
  const int meant = HjFindNearMiss(item->text, count, words);
  HjRequire(meant < 0, item, "unknown %s '%s'; did you mean '%s'?", noun, item->text, words[meant]);
  HjRefuse(item, "unknown %s '%s'; use one of %s", noun, item->text, HjListWords(&item->document->arena, count, words));
}

PetscErrorCode HjItemRequireKeys(const HjItem *mapping, int count, const char *const keys[]) {
  PetscFunctionBeginUser;
  for (int i = 0; i < mapping->count; i++) PetscCall(HjItemChoose(mapping->entries[i].key, "key", count, keys, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjItemRefuseMisplaced(const HjItem *mapping, int count, const char *const keys[], const char *remedy) {
  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) {
    const HjItem *key = HjItemFind(mapping, keys[i]).key;
    HjRequire(!key, key, "'%s' does not belong here; %s", keys[i], remedy);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
