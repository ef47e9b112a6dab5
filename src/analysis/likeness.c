#include "likeness.h"

// "cycles:u", "cycles/period=9/" and "cpu_core/cycles/" are all "cycles". A tracepoint such as
// "sched:sched_switch" keeps both its parts.
static struct span stem_of(const char *name)
{
	if (g_str_has_prefix(name, "cpu/") || (g_str_has_prefix(name, "cpu_") && strchr(name, '/')))
		name = strchr(name, '/') + 1;
	size_t size = strcspn(name, ":/,");
	const char *rest = name + size + 1;
	if (name[size] == ':' && strspn(rest, "ukhIGHpPSDWeb") < strcspn(rest, ":/"))
		size += 1 + strcspn(rest, ":/");
	return (struct span){ name, size };
}

// Which of user, kernel and hypervisor code perf's modifiers let an event count, as bits.
static unsigned privileges_of(const char *name)
{
	static const char letters[] = "ukh";
	const char *modifiers = span_end(stem_of(name));
	modifiers = strrchr(modifiers, '/') ?: modifiers;
	unsigned levels = 0;
	for (unsigned i = 0; letters[i]; i++)
		levels |= strchr(modifiers, letters[i]) ? 1U << i : 0;
	return levels;
}

// The core type of a hybrid CPU that an event is tied to, as in "cpu_atom/"; else empty.
static struct span core_type_of(const char *name)
{
	return span_between(name, g_str_has_prefix(name, "cpu_") ? stem_of(name).at : name);
}

// Events that measure the same thing under the names of different tools and processors.
static const char *family_of(const char *name)
{
	static const char *const families[] = {
		"cycles cpu-cycles ref-cycles cpu-clock task-clock cpu timer cpu_clk_unhalted "
		"cpu_cycles global_power_events pm_cyc pm_run_cyc",
		"instructions inst_retired inst_retired_any_p retired_instructions instr_retired",
	};
	struct span stem = stem_of(name);
	for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
		struct span rest = span_of(families[i]);
		for (struct span word; (word = span_take_word(&rest)).size;) {
			if (word.size == stem.size &&
			    !g_ascii_strncasecmp(word.at, stem.at, stem.size))
				return families[i];
		}
	}
	return NULL;
}

enum likeness likeness_of(const struct event *a, const struct event *b)
{
	if (a->name == b->name)
		return a->unit_mask == b->unit_mask ? SAME_EVENT : SAME_NAME;
	if (span_equal(stem_of(a->name), stem_of(b->name)))
		return a->unit_mask == b->unit_mask &&
				       privileges_of(a->name) == privileges_of(b->name) &&
				       span_equal(core_type_of(a->name), core_type_of(b->name))
			       ? SAME_BUT_SPELLING
			       : SAME_STEM;
	const char *family = family_of(a->name);
	if (family && family == family_of(b->name))
		return SAME_FAMILY;
	return !strcmp(a->name, UNKNOWN_EVENT) || !strcmp(b->name, UNKNOWN_EVENT) ? UNNAMED
										  : UNLIKE;
}
