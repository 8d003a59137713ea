// The words after a command's name, sorted into its files, its own options and PETSc's.
#pragma once

#include <stdbool.h>

#include "command.h"
#include "words.h"

typedef enum { ROLE_FILE, ROLE_OWN_OPTION, ROLE_OWN_VALUE, ROLE_PETSC_OPTION, ROLE_PETSC_VALUE } Role;

struct Invocation {
  const Command *command;
  Words words;
  Role roles[MAX_WORDS];
  const char *files[MAX_FILES];
};

/// Give each of the words its role, and find the command's files. Works without PETSc.
PetscErrorCode InvocationSort(Invocation *invocation);

/// Initialise PETSc with its options, and add the command's own to its database. Collective.
PetscErrorCode InvocationStartPetsc(const Invocation *invocation, char *program);

/// The options as one line, with quotes around a word that has blanks. Release with PetscFree().
PetscErrorCode InvocationJoinOptions(const Invocation *invocation, char **line);
