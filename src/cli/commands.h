// The commands. Each takes the whole command line, with its own name first, and returns the exit
// status; if that is EXIT_FAILURE, *error says why. The name is that of OProfile's tool if the
// command was run through a link, and else such as "opreport-like annotate".
#pragma once

#include "options.h"
#include "symbols/finder.h"

typedef int command(int argc, const char **argv, BinaryCache *binaries, GError **error);

command run_report, run_annotate, run_archive, run_opgprof, run_opimport;

static inline bool is_called(const char **argv, const char *link)
{
	return !strcmp(base_name(argv[0]), link);
}

// What --version prints. Scripts take the number behind "oprofile" to learn which options there
// are.
#define OWN_VERSION "opreport-like " VERSION
#define VERSION_OF_LINK(link) link ": oprofile " OPROFILE_VERSION " compatible, " OWN_VERSION
