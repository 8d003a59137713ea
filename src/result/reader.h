// Reading a result file, on one rank. For `message`, see HjFail().
#pragma once

#include "result/pages.h"

typedef struct HjReader_ *HjReader;

/// Refuse a file that is not a finished result. `path` must outlive the reader.
/// Release with HjReaderClose(), also after a failure.
bool HjReaderOpen(const char *path, HjReader *reader, char message[]);
void HjReaderClose(HjReader *reader);

/// The reader owns these.
const HjOrigin *HjReaderGetOrigin(HjReader reader);
const char *HjReaderGetStatus(HjReader reader);

bool HjReaderHasDataset(HjReader reader, const char *name);

/// The fields of the file, in the order in which they were written.
int HjReaderCountFields(HjReader reader);
char *HjReaderGetFieldName(HjReader reader, int index);

HjExtremes HjReaderGetExtremes(HjReader reader, const char *name);

/// Fill `layout->axes` with the axes that `layout->axis_names` names. The reader owns the nodes of a stretched one.
bool HjReaderGetAxes(HjReader reader, HjLayout *layout, char message[]);

/// Read one page of a field (see pages.h) into `values[HJ_PAGE_SIZE]`, and verify it.
bool HjReaderGetPage(HjReader reader, const HjLayout *layout, int field, size_t page, double values[], char message[]);
