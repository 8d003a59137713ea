#include "analysis/study/files.h"

#include <unistd.h>

#include "figure/chart.h"
#include "formula/latex.h"
#include "io/file.h"

typedef enum { MAIN_CSV, TRACED_CSV, LATEX, PNG, PDF, NUM_FILES } Kind;

const char *const hj_study_file_names[NUM_FILES + 1] = {"convergence.csv", "characteristics.csv", "convergence.tex",
                                                        "convergence.png", "convergence.pdf",     NULL};

typedef struct {
  char text[PATH_MAX];
} Path;

static Path GetPath(const char *folder, Kind kind) {
  Path path;
  (void)snprintf(path.text, sizeof path.text, "%s/%s", folder, hj_study_file_names[kind]);
  return path;
}

static void WriteCell(FILE *file, double value) {
  char text[HJ_NUMBER_SIZE];
  fprintf(file, ",%s", isnan(value) ? "" : HjFormatNumber(value, text));
}

// It has no column for a label, so it holds only what was measured. The names of unknowns need no quotes.
static void WriteCsv(FILE *file, const HjStudyTable *table, HjSeries series) {
  fputs("field,points,h,l1,l2,linf,order_l1,order_l2,order_linf,seconds\n", file);
  for (int n = 0; n < HjSeriesCountRows(table, series); n++) {
    const HjStudyRow row = HjSeriesGetRow(table, series, n);
    if (row.is_extrapolated) continue;
    fprintf(file, "%s,%d", row.field, row.points);
    WriteCell(file, row.spacing);
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++) WriteCell(file, row.errors.of[norm]);
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++) WriteCell(file, row.orders.of[norm]);
    WriteCell(file, row.seconds);
    fputc('\n', file);
  }
}

static void WriteLatexName(FILE *file, const char *name) {
  const bool is_momentum = strncmp(name, "p_", 2) == 0;
  fputs(is_momentum ? "$p_{\\mathrm{" : name[1] ? "$\\mathrm{{" : "${{", file);
  HjLatexWriteName(file, name + (is_momentum ? 2 : 0));
  fputs("}}$", file);
}

static void WriteLatexNumber(FILE *file, double value) {
  char text[HJ_NUMBER_SIZE];
  (void)snprintf(text, sizeof text, "%.2e", value);
  if (value > 0) fprintf(file, " & $%.4s{\\cdot}10^{%ld}$", text, strtol(text + strlen("0.00e"), NULL, 10));
  else fputs(value == 0 ? " & $0$" : " & --", file);
}

static void WriteLatexRow(FILE *file, const HjStudyRow *row) {
  const char *note = HjStudyRowGetNote(row);
  fprintf(file, " & %d", row->points);
  if (*note) fprintf(file, "\\rlap{$^{\\mathrm{%c}}$}", *note);
  WriteLatexNumber(file, row->spacing);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++) {
    WriteLatexNumber(file, row->errors.of[norm]);
    if (isnan(row->orders.of[norm])) fputs(" & --", file);
    else fprintf(file, row->is_extrapolated ? " & $(%.2f)$" : " & $%.2f$", row->orders.of[norm]);
  }
  fprintf(file, " & %.3f \\\\\n", row->seconds);
}

// It needs no package, and fits the text of an article. To that end a label is a footnote, marked by its initial.
static void WriteLatex(FILE *file, const HjStudyTable *table) {
  const char *notes[UCHAR_MAX + 1] = {NULL};
  fputs("{\\footnotesize\\setlength{\\tabcolsep}{2.5pt}%\n\\begin{tabular}{@{}lrrrrrrrrr@{}}\n\\hline\n"
        "field & points & $h$ & $L^1$ & order & $L^2$ & order & $L^\\infty$ & order & seconds \\\\\n",
        file);
  for (HjSeries series = 0; series < HJ_NUM_SERIES; series++)
    for (int n = 0; n < HjSeriesCountRows(table, series); n++) {
      const HjStudyRow row = HjSeriesGetRow(table, series, n);
      if (!n) fprintf(file, "\\hline\n\\multicolumn{10}{@{}l}{Errors %s} \\\\\n", HjSeriesDescribe(table, series));
      if (n % table->num_done == 0) WriteLatexName(file, row.field);
      WriteLatexRow(file, &row);
      const char *note = HjStudyRowGetNote(&row);
      notes[(unsigned char)*note] = note;
    }
  fputs("\\hline\n", file);
  for (int mark = 'a'; mark <= 'z'; mark++)
    if (notes[mark]) fprintf(file, "\\multicolumn{10}{@{}l}{$^{\\mathrm{%c}}$%s} \\\\\n", mark, notes[mark]);
  fputs("\\end{tabular}}\n", file);
}

static bool SaveText(const char *path, Kind kind, const HjStudyTable *table, char message[]) {
  HjDraft draft;
  FILE *file = HjDraftOpen(path, &draft, message);
  if (!file) return false;
  if (kind == LATEX) WriteLatex(file, table);
  else WriteCsv(file, table, kind == MAIN_CSV ? HJ_SERIES_MAIN : HJ_SERIES_TRACED);
  return HjDraftFinish(&draft, file, message);
}

// The curves of a field: its largest and its mean error, and the largest on characteristics.
static const struct {
  HjSeries series;
  HjNorm norm;
  const char *label;
} styles[] = {{HJ_SERIES_MAIN, HJ_NORM_LINF, "largest"},
              {HJ_SERIES_MAIN, HJ_NORM_L1, "mean"},
              {HJ_SERIES_TRACED, HJ_NORM_LINF, "traced"}};

enum { NUM_STYLES = sizeof styles / sizeof *styles, MAX_CURVES = NUM_STYLES * HJ_MAX_STUDY_FIELDS };

typedef struct {
  int count;
  HjCurve curves[MAX_CURVES];
  double spacings[HJ_MAX_STUDY_LEVELS], errors[MAX_CURVES][HJ_MAX_STUDY_LEVELS];
  char labels[MAX_CURVES][64];
} Curves;

// Only the first field that has a curve explains the dashes. Returns the curve's last error, or NaN if it has none.
static double AddCurve(const HjStudyTable *table, int field, int style, Curves *self) {
  double *errors = self->errors[self->count], last = NAN;
  char *label = self->labels[self->count];
  for (int k = 0; k < table->num_done && HjSeriesCountRows(table, styles[style].series); k++) {
    const HjStudyRow row = HjSeriesGetRow(table, styles[style].series, field * table->num_done + k);
    self->spacings[k] = row.spacing;
    errors[k] = row.is_extrapolated ? NAN : row.errors.of[styles[style].norm];
    if (errors[k] > 0) last = errors[k];
    (void)snprintf(label, sizeof *self->labels, "%.32s, %s", row.field, styles[style].label);
  }
  if (isnan(last)) return last;
  const bool is_named = style == 0 || !self->count || self->curves[0].colour == field;
  self->curves[self->count++] = (HjCurve){.label = is_named ? label : NULL,
                                          .count = (size_t)table->num_done,
                                          .x = self->spacings,
                                          .y = errors,
                                          .colour = field,
                                          .dashes = style,
                                          .has_markers = true};
  return last;
}

static bool SaveFigure(const char *path, const HjStudyTable *table, char message[]) {
  Curves curves = {0};
  char title[96], slope[16];
  HjSlopeLine guide = {.label = slope, .slope = table->order};
  double lowest = INFINITY;
  for (int f = 0; f < table->num_fields; f++) {
    // A field that the scheme holds exactly would squeeze the others.
    const HjStudyRow coarsest = HjSeriesGetRow(table, HJ_SERIES_MAIN, f * table->num_done);
    if (coarsest.cause == HJ_CAUSE_ROUND_OFF && (curves.count || f < table->num_fields - 1)) continue;
    for (int style = 0; style < NUM_STYLES; style++) {
      const double last = AddCurve(table, f, style, &curves);
      if (last < lowest && styles[style].series == HJ_SERIES_MAIN) lowest = last, guide.curve = curves.count - 1;
    }
  }
  (void)snprintf(title, sizeof title, "Errors at order %d, %s", table->order, HjSeriesDescribe(table, HJ_SERIES_MAIN));
  (void)snprintf(slope, sizeof slope, "slope %d", table->order);
  const HjChart chart = {.title = title,
                         .x = {.label = "spacing h", .is_log = true},
                         .y = {.label = "error", .is_log = true},
                         .num_curves = curves.count,
                         .curves = curves.curves,
                         .num_guides = curves.count > 0,
                         .guides = &guide,
                         .pixels = 1200};
  return HjChartSave(&chart, path, message);
}

static void TryFiles(const char *folder, char message[]) {
  if (!*folder || strlen(folder) > PATH_MAX / 2) {
    HjFail(message, "the name of the study's folder is empty or too long; choose another");
    return;
  }
  HjMakeDirectories(folder, 0777);
  for (Kind kind = 0; kind < NUM_FILES; kind++) HjFileTry(GetPath(folder, kind).text, message);
}

PetscErrorCode HjStudyFilesPrepare(MPI_Comm comm, const char *folder) {
  PetscFunctionBeginUser;
  int rank;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0) TryFiles(folder, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStudyFilesWrite(MPI_Comm comm, const char *folder, const HjStudyTable *table, bool has_figure) {
  PetscFunctionBeginUser;
  int rank;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  for (Kind kind = 0; kind < NUM_FILES && rank == 0 && !*message; kind++) {
    const Path path = GetPath(folder, kind);
    const bool is_figure = kind == PNG || kind == PDF;
    if (is_figure ? !has_figure : kind == TRACED_CSV && !table->num_points) (void)unlink(path.text);
    else if (is_figure) SaveFigure(path.text, table, message);
    else SaveText(path.text, kind, table, message);
  }
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
