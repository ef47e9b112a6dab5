#include "truncated_stacks.h"

// Nearly every program is caught in a deep stack now and then.
#define NOTABLE_SHARE 0.05
// Even a program with frame pointers spends some time in libraries that have none.
#define NOTABLE_SHARE_ASTRAY 0.1
enum { FEWEST_ASTRAY = 10 };
enum { USUAL_FRAME_LIMIT = 127 };
// A size is proposed if it holds this share of the stacks that were cut.
#define HELPFUL_SHARE 0.9

// The last is the most that perf takes.
static const uint64_t sizes[COPY_SIZE_COUNT] = { 8192, 16384, 32768, 65528 };
enum { LARGEST = COPY_SIZE_COUNT - 1 };

void cuts_count(struct cuts *cuts, uint64_t copied, uint64_t depth)
{
	cuts->cut++;
	cuts->largest_copy = MAX(cuts->largest_copy, copied);
	unsigned size = depth > copied ? 0 : LARGEST;
	while (size <= LARGEST && sizes[size] < depth)
		size++;
	if (size <= LARGEST)
		cuts->held_by[size]++;
}

void cuts_add(struct cuts *sum, const struct cuts *part)
{
	sum->unwound += part->unwound;
	sum->cut += part->cut;
	sum->imageless += part->imageless;
	sum->chained += part->chained;
	sum->astray += part->astray;
	cuts_note_chains(sum, part->longest, part->as_long);
	sum->largest_copy = MAX(sum->largest_copy, part->largest_copy);
	for (unsigned size = 0; size <= LARGEST; size++)
		sum->held_by[size] += part->held_by[size];
}

// The caller frees the text.
static char *advice(const struct cuts *cuts, bool by_operf)
{
	// The kernel shortens the largest copy by the sample's other fields.
	enum { OTHER_FIELDS = 4096 };
	const char *frame_pointers = "build with frame pointers, raise kernel.perf_event_max_stack "
				     "to the depth, and record with `--call-graph fp`";
	if (cuts->largest_copy + OTHER_FIELDS > sizes[LARGEST])
		return g_strdup_printf("perf copies no more, so %s%s", frame_pointers,
				       by_operf ? ", by `opreport-like record` in place of operf"
						: "");
	if (by_operf)
		return g_strdup(LARGER_COUNT ", which leaves room for longer copies");
	uint64_t held = 0;
	for (unsigned size = 0; size <= LARGEST; size++) {
		held += cuts->held_by[size];
		if (sizes[size] > cuts->largest_copy &&
		    (double)held >= HELPFUL_SHARE * (double)cuts->cut)
			return g_strdup_printf("record with `--call-graph dwarf,%" PRIu64 "`",
					       sizes[size]);
	}
	return g_strdup_printf("record with `--call-graph dwarf,%" PRIu64 "`, the most that perf "
			       "copies, and if that is too little, %s",
			       sizes[LARGEST], frame_pointers);
}

static const char *how_to_get_more_frames(struct frame_limits limits)
{
	if (limits.asked)
		return "record with a larger max-stack";
	return limits.is_printed ? "give the perf.data, and if that is cut too, raise "
				   "kernel.perf_event_max_stack"
				 : "raise it with `sysctl kernel.perf_event_max_stack=N`, and "
				   "record again";
}

static bool is_notable(uint64_t part, uint64_t whole, double share)
{
	return part && (double)part >= share * (double)whole;
}

void cuts_tell(const struct cuts *cuts, struct frame_limits limits, Concerns *concerns,
	       const char *name)
{
	if (cuts->astray >= FEWEST_ASTRAY &&
	    is_notable(cuts->astray, cuts->chained, NOTABLE_SHARE_ASTRAY))
		add_concern(concerns,
			    &(struct concern){ name, (double)cuts->astray, (double)cuts->chained,
					       NULL },
			    NOTE
			    "{input}: {share} of the user stacks break off above their innermost "
			    "function, in code without frame pointers, so their callers are "
			    "unknown; record with `--call-graph dwarf`");
	bool is_at_limit =
		limits.asked ? cuts->longest == limits.asked
			     : cuts->longest == limits.system || cuts->longest == USUAL_FRAME_LIMIT;
	if (is_at_limit && is_notable(cuts->as_long, cuts->chained, NOTABLE_SHARE))
		add_concern(concerns,
			    &(struct concern){ name, (double)cuts->as_long, (double)cuts->chained,
					       NULL },
			    WARNING
			    "{input}: {share} of the stacks are cut at the limit of %" PRIu64
			    " frames, so their outer callers are missing; %s",
			    cuts->longest, how_to_get_more_frames(limits));
	if (!is_notable(cuts->cut, cuts->unwound, NOTABLE_SHARE))
		return;
	g_autofree char *remedy = advice(cuts, limits.by_operf);
	add_concern(concerns,
		    &(struct concern){ name, (double)cuts->cut, (double)cuts->unwound, NULL },
		    WARNING "{input}: {share} of the stacks are deeper than the %" PRIu64
			    " bytes that were copied, so their outer callers are missing; %s",
		    cuts->largest_copy, remedy);
}
