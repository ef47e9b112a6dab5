// Puts the lines of `perf script` text together into samples, and counts them.
#pragma once

#include "../common/memo.h"
#include "../common/pieces.h"
#include "../common/truncated_stacks.h"
#include "deferred.h"
#include "naming.h"

struct worker {
	// The frames of recent lines, by their 95-bit fingerprints.
	_Alignas(CACHE_LINE) struct memo memo;
	unsigned holds;
	uint32_t *frames;
	struct frame_line *lines;
	Programs *programs; // NULL unless images are selected
	struct cuts cuts;
	bool met_cut_line;
	uint64_t last_time;  // of a sample, or with --wall and --off-cpu of any line
	unsigned mark_kinds; // without those options: some that they would find
};

struct script {
	struct import *import;
	Tallies *tallies;
	struct worker *workers;
	struct script_layout layout;
	ScriptEvents *events;
	Deferred *deferred;
	Waits *waits;        // NULL without --wall and --off-cpu
	bool joins_deferred; // the input has been read, and the text comes from `deferred`
};

// The importer that its functions take is a struct script.
extern const struct text_format script_format;

// Counts the samples that were put aside, once all pieces have been read.
void script_count_deferred(struct script *script);
