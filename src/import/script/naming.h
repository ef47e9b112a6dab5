// Turns the keys under which the text's samples were counted into the profile's terms.
#pragma once

#include "../common/waits.h"
#include "events.h"
#include "lines.h"
#include "programs.h"

// A context's key: these, then the command, a NUL, and the event's name.
struct context_key {
	int32_t pid, tid, cpu;
	enum state state;
	struct stretch slice;
};

// A frame's key is its address, or 0 if the view shows none; its image, a NUL, and its symbol.
struct script_frame frame_of_key(struct span key);

// Notes the events of a tally's contexts, and returns the kinds of marks that they give.
unsigned note_events(ScriptEvents *events, const Interner *contexts);

struct script_names {
	struct import *import;
	ScriptEvents *events;
	Programs *programs; // NULL unless images are selected
};

// `waits` may be NULL.
void script_commit(struct script_names names, Tallies *tallies, Waits *waits);
