#include "analysis/query.h"

// A thread's row names its process, and a process is named after its first thread.
static unsigned with_related(unsigned keys)
{
	return keys & (BY_PROCESS | BY_THREAD) ? keys | BY_NAMES_OF_THREADS : keys;
}

unsigned query_class_keys(const struct query *query, bool has_columns)
{
	// Ids mean nothing from one run to the next, and a picture has one column.
	bool keeps_columns =
		has_columns && query->comparison != COMPARE_BASELINE && !query->one_class;
	unsigned columns = keeps_columns ? BY_IDS & ~with_related(query->keys.owner) : 0;
	return (query->separated | columns) & ~query->merged;
}

unsigned query_row_keys(const struct query *query)
{
	unsigned keys = query->keys.owner | (query->keeps_labels ? BY_NAMED : 0);
	if (query->surveys)
		keys |= BY_COMMAND;
	// A survey groups by thread, unless the user has said what becomes of threads.
	if (query->surveys && query->comparison != COMPARE_BASELINE &&
	    !((query->merged | query->separated) & (BY_PROCESS | BY_THREAD)))
		keys |= BY_THREAD;
	return with_related(keys) & BY_ALL_LABELS;
}
