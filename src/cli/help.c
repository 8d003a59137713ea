#include "help.h"

#define OPTION_WIDTH 22

static void PrintUsage(const Command *command) {
  printf("hamjac %s", command->name);
  for (const char *const *file = command->file_names; *file; file++) printf(" %s", *file);
  printf("%s\n  %s\n", command->options[0].name ? " [options]" : "", command->help);
}

static void PrintCommand(const Command *command) {
  PrintUsage(command);
  for (const Option *option = command->options; option->name; option++)
    printf("    %s %-*s %s\n", option->name, OPTION_WIDTH - (int)strlen(option->name), option->value_name,
           option->help);
  if (command->petsc_help) printf("  %s\n", command->petsc_help);
}

void HelpPrint(const Command *command) {
  if (command) {
    PrintCommand(command);
    return;
  }
  printf("hamjac solves Hamilton-Jacobi equations, alone or under mpirun.\n\n");
  for (const Command *const *each = commands; *each; each++) PrintUsage(*each);
  printf("hamjac COMMAND -help\n  List a command's options.\nhamjac -version\n\n"
         "Exit status: 0 done, 2 bad input, 3 no valid solution, 4 reading, writing or compiling failed,\n"
         "75 stopped with a checkpoint.\n");
}

void HelpPrintVersion(void) {
  printf("hamjac %s (PETSc %d.%d.%d)\n", HjGetVersion(), PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR,
         PETSC_VERSION_SUBMINOR);
}
