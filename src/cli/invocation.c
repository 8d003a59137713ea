#include "invocation.h"

#include <ctype.h>
#include <sys/stat.h>

#include "failure.h"

static const Option *FindOption(const Command *command, const char *word) {
  for (const Option *option = command->options; option->name; option++)
    if (strcasecmp(word, option->name) == 0) return option;
  return NULL;
}

// PETSc's rule, by which -1 and -.5 are values.
static bool LooksLikeOption(const char *word) {
  return word[0] == '-' && isalpha((unsigned char)word[word[1] == '-' ? 2 : 1]);
}

static bool IsValueOf(const Command *command, const Option *option, const char *word) {
  static const char *const truth_values[] = {"true", "false", "yes", "no", "on", "off", "1", "0", NULL};
  if (!word[0]) return false;
  switch (option->kind) {
  case OPTION_FLAG: return WordIsAmong(word, truth_values);
  case OPTION_PATH: return !LooksLikeOption(word);
  default: return !FindOption(command, word);
  }
}

static PetscErrorCode AssignRoles(Invocation *invocation) {
  const Words *words = &invocation->words;
  for (int i = 0; i < words->count; i++) {
    const char *word = words->items[i], *next = i + 1 < words->count ? words->items[i + 1] : "";
    const Option *option = FindOption(invocation->command, word);
    if (option) {
      invocation->roles[i] = ROLE_OWN_OPTION;
      if (IsValueOf(invocation->command, option, next)) invocation->roles[++i] = ROLE_OWN_VALUE;
      else if (option->kind != OPTION_FLAG)
        return FailureRefuse("%s needs a value: %s %s", word, option->name, option->value_name);
    } else if (LooksLikeOption(word)) {
      invocation->roles[i] = ROLE_PETSC_OPTION;
      if (next[0] && !LooksLikeOption(next)) invocation->roles[++i] = ROLE_PETSC_VALUE;
    } else invocation->roles[i] = ROLE_FILE;
  }
  return 0;
}

// Only PETSc knows which of its options take a value. In `solve -log_view a.yaml` the command lacks a file and a.yaml
// is one, so it is not a value.
static void ReclaimFiles(Invocation *invocation, int num_files) {
  int missing = num_files;
  for (int i = 0; i < invocation->words.count; i++) missing -= invocation->roles[i] == ROLE_FILE;
  for (int i = invocation->words.count - 1; i >= 0 && missing > 0; i--) {
    struct stat file;
    if (invocation->roles[i] != ROLE_PETSC_VALUE) continue;
    if (stat(invocation->words.items[i], &file) != 0 || S_ISDIR(file.st_mode)) continue;
    invocation->roles[i] = ROLE_FILE;
    missing--;
  }
}

PetscErrorCode InvocationSort(Invocation *invocation) {
  const Command *command = invocation->command;
  int num_files = 0, num_found = 0;
  while (command->file_names[num_files]) num_files++;
  PetscCall(AssignRoles(invocation));
  ReclaimFiles(invocation, num_files);

  for (int i = 0; i < invocation->words.count; i++) {
    const char *word = invocation->words.items[i];
    if (invocation->roles[i] != ROLE_FILE) continue;
    if (num_found == num_files)
      return FailureRefuse("unexpected '%s' besides the file %s; options begin with a plain '-', and a value with "
                           "blanks needs quotes",
                           word, invocation->files[num_files - 1]);
    invocation->files[num_found++] = word;
  }
  if (num_found < num_files && command->file_names[num_found][0] != '[')
    return FailureRefuse("%s needs the name of an existing file, %s; see 'hamjac %s -help'", command->name,
                         command->file_names[num_found], command->name);
  return 0;
}

static PetscErrorCode StoreOption(const Option *option, const char *value) {
  PetscFunctionBeginUser;
  const char *earlier = NULL;
  char *joined = NULL;
  if (option->kind == OPTION_LIST) PetscCall(PetscOptionsFindPair(NULL, NULL, option->name, &earlier, NULL));
  if (earlier && value) {
    const size_t size = strlen(earlier) + strlen(value) + 2;
    PetscCall(PetscMalloc1(size, &joined));
    PetscCall(PetscSNPrintf(joined, size, "%s,%s", earlier, value));
  }
  PetscCall(PetscOptionsSetValue(NULL, option->name, joined ? joined : value));
  PetscCall(PetscFree(joined));
  PetscFunctionReturn(0);
}

PetscErrorCode InvocationStartPetsc(const Invocation *invocation, char *program) {
  static char *petsc_words[MAX_WORDS + 2]; // PETSc keeps the list.
  const Words *words = &invocation->words;
  char **argv = petsc_words;
  int argc = 0;
  argv[argc++] = program;
  for (int i = 0; i < words->count; i++) {
    if (invocation->roles[i] != ROLE_PETSC_OPTION && invocation->roles[i] != ROLE_PETSC_VALUE) continue;
    argv[argc++] = words->items[i];
    FailureNotePetscWord(words->items[i]);
  }
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  // Its handler would answer a batch system's SIGTERM, or a closed pipe, with a page about debuggers.
  PetscCall(PetscPopSignalHandler());
  // Newer versions would print these two notices into a table. Unused options are refused, and -ts_dt is ours too.
  PetscBool lists_unused;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-options_left", &lists_unused));
  if (!lists_unused) {
    PetscCall(PetscOptionsSetValue(NULL, "-options_left", "false"));
    PetscCall(PetscOptionsSetValue(NULL, "-options_suppress_deprecated_warnings", NULL));
  }

  for (int i = 0; i < words->count; i++) {
    if (invocation->roles[i] != ROLE_OWN_OPTION) continue;
    const bool has_value = i + 1 < words->count && invocation->roles[i + 1] == ROLE_OWN_VALUE;
    PetscCall(StoreOption(FindOption(invocation->command, words->items[i]), has_value ? words->items[i + 1] : NULL));
  }
  return 0;
}

PetscErrorCode InvocationJoinOptions(const Invocation *invocation, char **line) {
  PetscFunctionBeginUser;
  const Words *words = &invocation->words;
  size_t size = 1;
  for (int i = 0; i < words->count; i++) size += strlen(words->items[i]) + strlen(" ''");
  PetscCall(PetscCalloc1(size, line));
  for (int i = 0; i < words->count; i++) {
    if (invocation->roles[i] == ROLE_FILE) continue;
    const size_t length = strlen(*line);
    const char *quote = strchr(words->items[i], ' ') ? "'" : "";
    PetscCall(
        PetscSNPrintf(*line + length, size - length, "%s%s%s%s", length ? " " : "", quote, words->items[i], quote));
  }
  PetscFunctionReturn(0);
}
