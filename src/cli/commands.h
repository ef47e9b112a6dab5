// The commands. Each returns the exit status; if that is EXIT_FAILURE, *error says why.
#pragma once

#include "task.h"

typedef int command(Task *task, GError **error);

command run_report, run_browser, run_annotate, run_archive, run_opgprof, run_opimport, run_record;
// operf has a parser of its own, and may fail with other statuses too.
int run_operf(int argc, const char **argv, BinaryCache *binaries, GError **error);
extern const struct usage report_usage, annotate_usage, archive_usage, opgprof_usage,
	opimport_usage, record_usage;
