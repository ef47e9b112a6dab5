// The two kinds of line in `perf script` text. The spans borrow from the line.
#pragma once

#include "model/profile.h"

// COMMAND [PID/]TID [[CPU]] [TIME:] [PERIOD] EVENT: [REST]
struct script_header {
	struct span command, event, rest;
	int32_t pid, tid, cpu;
	bool has_time;
	uint64_t time, period; // in nanoseconds; 1 if there is none
};

bool script_parse_header(struct span line, struct script_header *header);

// ADDRESS SYMBOL[+0xOFFSET] [(IMAGE)]
struct script_frame {
	uint64_t address;
	struct span symbol, image; // as printed, less the offset; either may be empty
	bool has_image;
};

bool script_parse_frame(struct span line, struct script_frame *frame);
