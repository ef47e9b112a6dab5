// The recorder's own account of what it lost: one number a file, under stats/.
#include "session.h"

#include "base/notices.h"
#include "io/files.h"

#include <errno.h>
#include <unistd.h>

#define LEAST_TOLD_LOSS 0.0001 // opreport's own bound

struct stats {
	const char *directory;
	int unreadable; // the errno value of a part that is there but cannot be read, or 0
};

static double number_in(struct stats *stats, const char *name, const char *file)
{
	g_autofree char *relative = g_build_filename(name, file, NULL);
	g_autofree char *path = path_resolve(stats->directory, relative);
	if ((!path || access(path, R_OK)) && !means_absent(errno))
		stats->unreadable = errno;
	g_autoptr(GBytes) bytes = path ? file_read(path, NULL) : NULL;
	uint64_t number;
	return bytes && span_to_number(span_trim(span_of_bytes(bytes)), 10, &number)
		       ? (double)number
		       : 0;
}

void warn_of_losses(struct import *import, const char *session)
{
	g_autofree char *directory = path_resolve(session, "stats");
	if (!directory || !is_directory(directory))
		return;
	g_autofree char *shown = import_shown_path(import, directory);
	g_autofree char *throttled = g_strconcat(shown, "/throttled", NULL);
	struct stats stats = { directory, 0 };
	g_autoptr(GPtrArray) names = directory_names_checked(directory, &stats.unreadable);
	double total = number_in(&stats, "total_samples", NULL), lost = 0, lost_frames = 0;
	double overflows = number_in(&stats, "event_lost_overflow", NULL);
	for_each_pointer(const char, name, names) {
		if (g_str_has_prefix(name, "lost_bt_"))
			lost_frames += number_in(&stats, name, NULL);
		else if (g_str_has_prefix(name, "lost_"))
			lost += number_in(&stats, name, NULL);
		else if (g_str_has_prefix(name, "cpu"))
			overflows += number_in(&stats, name, "sample_lost_overflow");
		else if (!strcmp(name, "throttled"))
			import_tell(import, &(struct concern){ .input = throttled },
				    WARNING "the kernel throttled the sampling (see {input}); "
					    "record with a larger event count");
	}
	if (stats.unreadable)
		import_tell(import, &(struct concern){ .input = shown },
			    WARNING
			    "cannot read all of {input}: %s; the recorder may have lost samples",
			    g_strerror(stats.unreadable));
	if (total > 0)
		import_lose(import, lost / total);
	g_autofree char *frames =
		lost_frames > 0 ? g_strdup_printf(" and %.0f frames of call chains", lost_frames)
				: NULL;
	if (total > 0 && lost + lost_frames > LEAST_TOLD_LOSS * total)
		import_tell(import, &(struct concern){ shown, lost, total, frames },
			    WARNING "the recorder lost {part} of {whole} samples ({share}){where} "
				    "(see {input}); a larger event count loses fewer");
	if (overflows > 0)
		import_tell(import, &(struct concern){ .input = shown, .part = overflows },
			    WARNING
			    "the kernel's sample buffers overflowed {part} times, so samples are "
			    "lost or misplaced (see {input}); record with a larger event count");
}
