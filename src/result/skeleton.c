#include "result/skeleton.h"

#include <hdf5_hl.h>
#include <stdlib.h>

#include "io/h5.h"
#include "result/pages.h"

static bool WriteInteger(hid_t object, const char *name, int value) {
  return HjH5WriteNumbers(object, name, H5T_NATIVE_INT, 1, &value);
}

static bool WriteOrigin(hid_t file, const HjOrigin *origin) {
  const uint64_t checksum = HjChecksumOrigin(origin);
  return WriteInteger(file, "format_version", HJ_FORMAT_VERSION) && HjH5WriteText(file, "program", "hamjac") &&
         HjH5WriteText(file, "program_version", HAMJAC_VERSION) && HjH5WriteText(file, "problem", origin->problem) &&
         HjH5WriteText(file, "parameters", origin->parameters) &&
         HjH5WriteNumbers(file, "problem_checksum", H5T_NATIVE_UINT64, 1, &checksum) &&
         HjH5WriteText(file, "options", origin->options) && WriteInteger(file, "order", origin->order) &&
         WriteInteger(file, "spacetime", origin->is_spacetime) &&
         (!origin->is_auxiliary || WriteInteger(file, "auxiliary", 1)) &&
         (!origin->has_energy || HjH5WriteNumbers(file, "energy", H5T_NATIVE_DOUBLE, 1, &origin->energy));
}

static bool WriteScale(hid_t file, const char *name, const HjAxis *axis) {
  double *nodes = malloc(axis->num_nodes * sizeof *nodes);
  if (!nodes) return false;
  HjAxisGetCoordinates(axis, nodes);
  const uint64_t checksum = HjChecksumValues(0, axis->num_nodes, nodes);
  const hid_t scale = HjH5CreateDataset(file, name, 1, &(HjBox){.count = {axis->num_nodes}});
  const bool is_written =
      H5Dwrite(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, nodes) >= 0 &&
      H5DSset_scale(scale, name) >= 0 &&
      HjH5WriteNumbers(scale, "range", H5T_NATIVE_DOUBLE, 2, (double[]){axis->lower, axis->upper}) &&
      WriteInteger(scale, "periodic", axis->is_periodic) &&
      (!HjAxisHasPoles(axis) || WriteInteger(scale, "poles", (int)axis->turned)) &&
      (!HjAxisIsStretched(axis) ||
       (WriteInteger(scale, "stretched", 1) && HjH5WriteNumbers(scale, "checksum", H5T_NATIVE_UINT64, 1, &checksum)));
  H5Dclose(scale);
  free(nodes);
  return is_written;
}

static bool CreateField(hid_t file, const char *name, const HjLayout *layout) {
  const HjBox whole = HjLayoutGetBox(layout);
  const hid_t field = HjH5CreateDataset(file, name, layout->dim, &whole);
  bool is_attached = true;
  for (int d = 0; d < layout->dim && is_attached; d++) {
    const hid_t scale = H5Dopen2(file, layout->axis_names[d], H5P_DEFAULT);
    is_attached = H5DSattach_scale(field, scale, d) >= 0;
    H5Dclose(scale);
  }
  H5Dclose(field);
  return is_attached;
}

void *HjSkeletonCreate(const HjLayout *layout, const HjOrigin *origin, size_t *size) {
  const hid_t file = HjH5CreateInMemory();
  bool is_built = WriteOrigin(file, origin);
  for (int d = 0; d < layout->dim && is_built; d++)
    is_built = WriteScale(file, layout->axis_names[d], &layout->axes[d]);
  for (int f = 0; f < layout->num_fields && is_built; f++) is_built = CreateField(file, layout->field_names[f], layout);
  void *image = is_built ? HjH5CopyImage(file, size) : NULL;
  H5Fclose(file);
  return image;
}
