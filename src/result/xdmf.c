#include "result/xdmf.h"

#include <limits.h>
#include <string.h>

#include "io/file.h"
#include "io/text.h"
#include "result/nodes.h"

#define DOUBLES "NumberType=\"Float\" Precision=\"8\""

typedef struct {
  FILE *file;
  const char *result_name;
  char nodes_name[PATH_MAX];
  const HjLayout *layout;
  int first_coordinate; // The axis after time.
} Writer;

void HjXdmfGetPath(const char *result_path, char path[], size_t size) {
  const char *suffix = strrchr(result_path, '.');
  const size_t length = suffix && strcmp(suffix, ".h5") == 0 ? (size_t)(suffix - result_path) : strlen(result_path);
  snprintf(path, size, "%.*s.xdmf", (int)length, result_path);
}

void HjXdmfGetNodesPath(const char *result_path, char path[], size_t size) {
  HjXdmfGetPath(result_path, path, size);
  HjAppend(path, size, ".nodes");
}

bool HjXdmfCanDescribe(const char *result_path, const HjLayout *layout) {
  for (const char *c = HjPathGetName(result_path); *c; c += HjMeasurePrintable(c))
    if (!HjMeasurePrintable(c) || *c == '\\') return false;
  return layout->num_fields > 0 && layout->dim - layout->has_time <= HJ_NUM_MESH_AXES;
}

bool HjXdmfNeedsNodes(const HjLayout *layout) { return layout->dim - layout->has_time > 1; }

static void WriteEscaped(FILE *file, const char *text) {
  for (const char *c = text; *c; c++) {
    if (strchr("&<>\"\t\r\n", *c)) fprintf(file, "&#%d;", *c);
    else fputc(*c, file);
  }
}

// VTK trims spaces and all that is not ASCII from both ends, and takes what precedes the first of two colons for the
// kind of storage.
static void WritePlace(FILE *file, const char *file_name, const char *dataset) {
  if (strchr(file_name, ':')) fputs("FILE:", file);
  else if ((signed char)*file_name <= ' ') fputs("./", file);
  WriteEscaped(file, file_name);
  fputs(":/", file);
  WriteEscaped(file, dataset);
  fputs((signed char)dataset[strlen(dataset) - 1] <= ' ' ? "/</DataItem>\n" : "</DataItem>\n", file);
}

// The sizes of the axes from `first` up to `end`, after as many 1s as make `rank` numbers.
static void WriteShape(const Writer *writer, int first, int end, int rank) {
  for (int d = end - rank; d < end; d++)
    fprintf(writer->file, "%d%s", d < first ? 1 : writer->layout->axes[d].num_nodes, d + 1 < end ? " " : "");
}

static void WriteMeshShape(const Writer *writer) {
  WriteShape(writer, writer->first_coordinate, writer->layout->dim, HJ_NUM_MESH_AXES);
}

// A dataset that has the axes from `first` up to `end`, presented with `rank` axes.
static void WriteDataset(const Writer *writer, const char *name, int first, int end, int rank) {
  FILE *file = writer->file;
  fputs("      <DataItem Format=\"HDF\" " DOUBLES " Dimensions=\"", file);
  WriteShape(writer, first, end, rank);
  fputs("\">", file);
  WritePlace(file, writer->result_name, name);
}

static void WriteNodes(const Writer *writer) {
  fputs("      <DataItem Format=\"HDF\" " DOUBLES " Dimensions=\"", writer->file);
  WriteMeshShape(writer);
  fputs(" 3\">", writer->file);
  WritePlace(writer->file, writer->nodes_name, HJ_NODES_DATASET);
}

static void WriteLine(const Writer *writer) {
  const int d = writer->first_coordinate;
  WriteDataset(writer, writer->layout->axis_names[d], d, d + 1, 1);
  for (int i = 1; i < HJ_NUM_MESH_AXES; i++)
    fputs("      <DataItem Format=\"XML\" " DOUBLES " Dimensions=\"1\">0</DataItem>\n", writer->file);
}

static void WriteMesh(const Writer *writer) {
  const bool has_nodes = HjXdmfNeedsNodes(writer->layout);
  FILE *file = writer->file;
  fprintf(file, "    <Topology TopologyType=\"%s\" Dimensions=\"", has_nodes ? "3DSMesh" : "3DRectMesh");
  WriteMeshShape(writer);
  fprintf(file, "\"/>\n    <Geometry GeometryType=\"%s\">\n", has_nodes ? "XYZ" : "VXVYVZ");
  if (has_nodes) WriteNodes(writer);
  else WriteLine(writer);
  fputs("    </Geometry>\n", file);
}

static void WriteTimeSlice(const Writer *writer, const char *name, int time_node) {
  const int dim = writer->layout->dim;
  FILE *file = writer->file;
  fputs("     <DataItem ItemType=\"HyperSlab\" " DOUBLES " Dimensions=\"", file);
  WriteMeshShape(writer);
  // Three rows: the start, the stride and the count.
  fprintf(file, "\">\n      <DataItem Format=\"XML\" NumberType=\"Int\" Dimensions=\"3 %d\">%d ", dim, time_node);
  for (int d = 1; d < dim; d++) fputs("0 ", file);
  for (int d = 0; d < dim; d++) fputs("1 ", file);
  WriteShape(writer, 1, dim, dim);
  fputs("</DataItem>\n", file);
  WriteDataset(writer, name, 0, dim, dim);
  fputs("     </DataItem>\n", file);
}

static void WriteGrid(const Writer *writer, int time_node) {
  const HjLayout *layout = writer->layout;
  FILE *file = writer->file;
  fputs("   <Grid Name=\"result\" GridType=\"Uniform\">\n", file);
  if (layout->has_time) {
    char time[HJ_NUMBER_SIZE];
    fprintf(file, "    <Time Value=\"%s\"/>\n", HjFormatNumber(HjAxisGetCoordinate(layout->axes, time_node), time));
  }
  WriteMesh(writer);
  for (int f = 0; f < layout->num_fields; f++) {
    fputs("    <Attribute Name=\"", file);
    WriteEscaped(file, layout->field_names[f]);
    fputs("\" AttributeType=\"Scalar\" Center=\"Node\">\n", file);
    if (layout->has_time) WriteTimeSlice(writer, layout->field_names[f], time_node);
    else WriteDataset(writer, layout->field_names[f], 0, layout->dim, HJ_NUM_MESH_AXES);
    fputs("    </Attribute>\n", file);
  }
  fputs("   </Grid>\n", file);
}

// Viewers expect the times to increase.
static void WriteSeries(const Writer *writer) {
  const HjAxis *time = &writer->layout->axes[0];
  fputs("  <Grid Name=\"series\" GridType=\"Collection\" CollectionType=\"Temporal\">\n", writer->file);
  for (int i = 0; i < time->num_nodes; i++) WriteGrid(writer, time->lower < time->upper ? i : time->num_nodes - 1 - i);
  fputs("  </Grid>\n", writer->file);
}

void HjXdmfWrite(FILE *file, const char *result_path, const HjLayout *layout) {
  Writer writer = {.file = file,
                   .result_name = HjPathGetName(result_path),
                   .layout = layout,
                   .first_coordinate = layout->has_time ? 1 : 0};
  HjXdmfGetNodesPath(writer.result_name, writer.nodes_name, sizeof writer.nodes_name);
  fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n <Domain>\n", file);
  if (layout->has_time) WriteSeries(&writer);
  else WriteGrid(&writer, 0);
  fputs(" </Domain>\n</Xdmf>\n", file);
}
