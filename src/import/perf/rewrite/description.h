// Writes the parts of a rewritten recording that describe it: header, features and events.
#pragma once

#include "../format/recording.h"
#include "encoder.h"

// Returns the fields that an event's samples have in the rewritten recording.
uint64_t rewritten_fields(const struct attr *attr);

// Writes what follows the records, of which there are `data_size` bytes after the header. The
// header itself goes to `header`. `notices` are stored; see Recording.
void put_description(struct encoder to, Recording *recording, uint64_t data_size,
		     const GPtrArray *notices, Writer *header);
