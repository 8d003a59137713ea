// hamjac plot: a figure of a result, of traced paths, or of both.
#include "failure.h"
#include "job.h"
#include "options.h"

static PetscErrorCode ReadRange(const char *option, HjPlotScale *scale) {
  PetscFunctionBeginUser;
  const char *text;
  double ends[2];
  int count;
  PetscCall(OptionGetText(option, &text));
  if (!text) PetscFunctionReturn(0);
  PetscCall(HjEvaluateList(PETSC_COMM_WORLD, option, text, 2, ends, &count));
  if (count < 2 || !(ends[0] < ends[1]))
    PetscFunctionReturn(
        FailureRefuse("%s %s: expected the lower and then the upper end, such as 0,2*pi", option, text));
  scale->lower = ends[0];
  scale->upper = ends[1];
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadScale(const char *range, const char *log, const char *label, HjPlotScale *scale) {
  PetscFunctionBeginUser;
  PetscCall(ReadRange(range, scale));
  PetscCall(OptionGetFlag(log, &scale->is_log));
  PetscCall(OptionGetText(label, &scale->label));
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadRequest(HjPlotRequest *request) {
  PetscFunctionBeginUser;
  int count;
  PetscCall(OptionGetText("-field", &request->field));
  PetscCall(OptionGetText("-x", &request->x));
  PetscCall(OptionGetText("-y", &request->y));
  PetscCall(OptionGetText("-at", &request->at));
  PetscCall(OptionGetText("-paths", &request->paths));
  PetscCall(OptionGetText("-labels", &request->labels));
  PetscCall(OptionGetText("-title", &request->title));
  PetscCall(OptionGetFlag("-streamlines", &request->has_streamlines));
  PetscCall(OptionGetFlag("-equal", &request->has_equal_scales));
  PetscCall(ReadScale("-xrange", "-xlog", "-xlabel", &request->x_scale));
  PetscCall(ReadScale("-yrange", "-ylog", "-ylabel", &request->y_scale));
  PetscCall(ReadScale("-crange", "-clog", "-clabel", &request->colours));
  PetscCall(OptionGetCounts("-pixels", 1, &request->pixels, &count));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunPlot(const Invocation *invocation) {
  PetscFunctionBeginUser;
  HjPlotRequest request = {.result = invocation->files[0]};
  const char *figure;
  char default_figure[PETSC_MAX_PATH_LEN];
  PetscCall(ReadRequest(&request));
  PetscCall(OptionGetText("-o", &figure));
  PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  if (!figure) figure = JobNameAfter(request.result ? request.result : "paths", ".png", default_figure);
  PetscCall(JobRefuseClash("-o", figure, "the result", request.result));
  PetscCall(HjPlot(PETSC_COMM_WORLD, &request, figure, stderr));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Figure: %s\n", figure));
  PetscFunctionReturn(0);
}

const Command plot_command = {
    .name = "plot",
    .help = "Draw a slice of a result as filled contours or lines, with streamlines and traced paths; or paths alone.",
    .file_names = {"[RESULT.h5]"},
    .options =
        {
            {"-o", OPTION_PATH, "FIGURE.png", "PNG, SVG or PDF (default: the result's name with .png, in this folder)"},
            {"-field", OPTION_FORMULAS, "FORMULA", "an unknown, an output or a formula (default: the first unknown)"},
            {"-x", OPTION_PATH, "NAME", "the coordinate, t or column across (default: the first that is not fixed)"},
            {"-y", OPTION_FORMULAS, "NAME", "that upward (default: the next); or fields or columns, for a line plot"},
            {"-at", OPTION_LIST, "t=1,z=0", "fix other axes (default: the last time, and the middle node)"},
            {"-streamlines", OPTION_FLAG, "", "draw the direction of motion within the slice"},
            {"-paths", OPTION_LIST, "A.csv,B.csv", "draw the tables that trace printed"},
            {"-labels", OPTION_LIST, "A,B", "their names in the legend (default: the files' names)"},
            {"-title", OPTION_FORMULAS, "TEXT", "above the figure (default: where the slice lies)"},
            {"-xrange", OPTION_FORMULAS, "A,B", "show this part of the axis across"},
            {"-yrange", OPTION_FORMULAS, "A,B", "and of that upward"},
            {"-crange", OPTION_FORMULAS, "A,B", "spread the colours evenly over these values"},
            {"-xlog", OPTION_FLAG, "", "a logarithmic axis across"},
            {"-ylog", OPTION_FLAG, "", "one upward"},
            {"-clog", OPTION_FLAG, "", "logarithmic colours"},
            {"-xlabel", OPTION_FORMULAS, "TEXT", "in place of the name across"},
            {"-ylabel", OPTION_FORMULAS, "TEXT", "of that upward"},
            {"-clabel", OPTION_FORMULAS, "TEXT", "of that on the colour bar"},
            {"-equal", OPTION_FLAG, "", "the same scale on both axes"},
            {"-pixels", OPTION_FORMULAS, "N", "the width of a PNG (default: 300 per inch, about 1500)"},
        },
    .run = RunPlot,
};
