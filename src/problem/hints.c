#include "problem/hints.h"

#include <strings.h>

#include "formula/spelling.h"

// Where a name splits into two known ones, as mg does; 0 if nowhere.
static int FindFactors(const HjNames *names, const char *text) {
  for (int length = 1; length <= HJ_MAX_WORD && text[length]; length++)
    if (HjNamesFind(names, text + length) &&
        HjNamesFind(names, HjArenaPrint(&names->document->arena, "%.*s", length, text)))
      return length;
  return 0;
}

// The kind of variable that v_phi, phi_dot or p_phi is meant to be; 0 for other names.
static int GuessKind(const char *text) {
  const size_t length = strlen(text);
  if (strncmp(text, "v_", 2) == 0 || (length > 3 && strcmp(text + length - 3, "dot") == 0)) return HJ_NAME_VELOCITY;
  return strncmp(text, "p_", 2) == 0 ? HJ_NAME_MOMENTUM : 0;
}

const char *HjExplainUnknownName(const HjNames *names, const char *text, bool is_in_option) {
  HjArena *arena = &names->document->arena;
  const char **known = (const char **)HjArenaAllocate(arena, names->count + names->num_locals + 1, sizeof(char *));
  if (!known) return "";
  int count = 0;
  for (int i = 0; i < names->num_locals; i++) known[count++] = names->locals[i].text;
  for (int i = 0; i < names->count; i++)
    if (!names->names[i].objection) known[count++] = names->names[i].text;
  known[count++] = "pi";
  const int meant = HjFindNearMiss(text, count, known), split = FindFactors(names, text);
  if (meant >= 0)
    return HjArenaPrint(
        arena, "unknown name '%s'; did you mean '%s'?%s", text, known[meant],
        HjLookAlike(text, known[meant]) ? " They look alike but are different characters, so copy that one" : "");
  if (split) return HjArenaPrint(arena, "unknown name '%s'; did you mean '%.*s*%s'?", text, split, text, text + split);
  if (strcasecmp(text, "e") == 0)
    return HjArenaPrint(arena, "unknown name '%s'; define it, or write exp(x) for e^x", text);
  if (is_in_option)
    return HjArenaPrint(arena, "unknown name '%s'; use one of %s", text, HjListWords(arena, count, known));
  count = 0;
  for (int i = 0; i < names->count; i++)
    if ((int)names->names[i].kind == GuessKind(text) && !names->names[i].objection)
      known[count++] = names->names[i].text;
  if (count)
    return HjArenaPrint(arena, "unknown name '%s'; the %s are %s, and other names go under parameters or definitions",
                        text, GuessKind(text) == HJ_NAME_VELOCITY ? "velocities" : "momenta",
                        HjListWords(arena, count, known));
  return HjArenaPrint(arena, "unknown name '%s'; add it under parameters or definitions", text);
}
