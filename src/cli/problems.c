// hamjac problems: the bundled problem files, to start from.
#include "bundled.h"
#include "failure.h"
#include "options.h"

static PetscErrorCode List(void) {
  PetscFunctionBeginUser;
  static const char key[] = "\ndescription: ";
  int width = 0;
  for (int i = 0; i < num_bundled_problems; i++) width = PetscMax(width, (int)strlen(bundled_problems[i].name));
  for (int i = 0; i < num_bundled_problems; i++) {
    const char *line = strstr(bundled_problems[i].text, key), *description = line ? line + strlen(key) : "";
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-*s  %.*s\n", width, bundled_problems[i].name,
                          (int)strcspn(description, "\n"), description));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode Print(const char *word) {
  PetscFunctionBeginUser;
  const size_t length = strcspn(word, ".");
  const char *names[num_bundled_problems];
  for (int i = 0; i < num_bundled_problems; i++) {
    names[i] = bundled_problems[i].name;
    if (strlen(names[i]) != length || strncmp(names[i], word, length) != 0) continue;
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s", bundled_problems[i].text));
    PetscFunctionReturn(0);
  }
  const char *near_miss = HjSuggestName(word, num_bundled_problems, names);
  PetscFunctionReturn(near_miss
                          ? FailureRefuse("no bundled problem is named '%s'; did you mean '%s'?", word, near_miss)
                          : FailureRefuse("no bundled problem is named '%s'; 'hamjac problems' lists them", word));
}

static PetscErrorCode RunProblems(const Invocation *invocation) {
  PetscFunctionBeginUser;
  PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  PetscCall(invocation->files[0] ? Print(invocation->files[0]) : List());
  PetscFunctionReturn(0);
}

const Command problems_command = {
    .name = "problems",
    .help = "List the bundled problems, or print one to start from, as in 'hamjac problems ball > ball.yaml'.",
    .file_names = {"[NAME]"},
    .run = RunProblems,
};
