// Writes the man page from the command's own table of options, so that the two cannot differ.
#include "command.h"

static FILE *page;

// A line of text, in which nothing may pass for a request to roff.
static void WriteLine(const char *font, const char *text) {
  (void)fprintf(page, "\\&%s", font);
  for (; *text; text++) {
    if (*text == '\\') (void)fputs("\\e", page);
    else if (*text == '-') (void)fputs("\\-", page);
    else if (*text == '\'') (void)fputs("\\(aq", page);
    else (void)fputc(*text, page);
  }
  (void)fputs("\\fR\n", page);
}

static void WriteCommand(const Command *command) {
  (void)fprintf(page, ".SS hamjac %s", command->name);
  for (const char *const *file = command->file_names; *file; file++) (void)fprintf(page, " %s", *file);
  (void)fputc('\n', page);
  WriteLine("", command->help);
  for (const Option *option = command->options; option->name; option++) {
    char usage[128];
    (void)snprintf(usage, sizeof usage, "%s %s", option->name, option->value_name);
    (void)fputs(".TP\n", page);
    WriteLine("\\fB", usage);
    WriteLine("", option->help);
  }
  if (!command->petsc_help) return;
  (void)fputs(".PP\n", page);
  WriteLine("", command->petsc_help);
}

// The arguments are the page without its commands, and the file to write.
int main(int argc, char **argv) {
  FILE *frame = argc == 3 ? fopen(argv[1], "r") : NULL;
  page = frame ? fopen(argv[2], "w") : NULL;
  if (!page) return EXIT_FAILURE;
  for (char line[256]; fgets(line, sizeof line, frame);) {
    (void)fputs(line, page);
    if (strcmp(line, ".SH COMMANDS\n") != 0) continue;
    for (const Command *const *command = commands; *command; command++) WriteCommand(*command);
  }
  return fclose(frame) || fclose(page) ? EXIT_FAILURE : EXIT_SUCCESS;
}
