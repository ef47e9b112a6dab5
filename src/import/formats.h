// Tells the format of a single file by its contents.
#pragma once

#include "common/importer.h"

// Whether the tags leave out any samples of an input.
bool selects_samples(const Spec *spec);
// Hands an unread stream to the importer of its format. For an archive, tags select nothing.
bool import_stream(struct import *import, Stream *stream, GError **error);
// Warns if the stream, which has been read, ended early.
void import_tell_damage(struct import *import, const Stream *stream);
