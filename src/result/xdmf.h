// The XDMF file through which ParaView and VisIt open a result.
#pragma once

#include <stdio.h>

#include "result/layout.h"

/// Write "a/b.xdmf" for "a/b.h5", and add ".xdmf" to any other path.
void HjXdmfGetPath(const char *result_path, char path[], size_t size);

/// The same with ".nodes" added: the file of nodes.h.
void HjXdmfGetNodesPath(const char *result_path, char path[], size_t size);

/// XDMF has at most three axes besides time. It can name no file with a backslash or an unprintable character.
bool HjXdmfCanDescribe(const char *result_path, const HjLayout *layout);

/// Whether there is more than one axis besides time.
bool HjXdmfNeedsNodes(const HjLayout *layout);

/// Describe a result that lies in the same folder.
void HjXdmfWrite(FILE *file, const char *result_path, const HjLayout *layout);
