// Descriptions of events and unit masks, from OProfile's event files where they are installed.
#include "session.h"

#include "io/files.h"

enum { MOST_INCLUDES = 16 };

static const struct {
	const char *cpu, *name, *description, *mask_zero;
} built_in[] = {
	{ "x86-64/", "CPU_CLK_UNHALTED", "CPU Clocks not Halted", NULL },
	{ "i386/core_2", "CPU_CLK_UNHALTED", "Clock cycles when not halted",
	  "Unhalted core cycles" },
	{ "", "CPU_CLK_UNHALTED", "Clock cycles when not halted", NULL },
	{ "", "GLOBAL_POWER_EVENTS", "Time in which the processor runs", NULL },
	{ "", "CPU_CYCLES", "CPU cycles", NULL },
	{ "", "CYCLES", "CPU cycles", NULL },
	{ "", "PM_RUN_CYC", "CPU cycles", NULL },
};

// Appends the lines of a CPU's file, with those of the files that it includes in their places.
// NOLINTNEXTLINE(misc-no-recursion): *budget bounds it.
static void gather(const char *events_dir, const char *cpu, const char *file, unsigned *budget,
		   GString *out)
{
	g_autofree char *path = g_build_filename(events_dir, cpu, file, NULL);
	g_autoptr(GBytes) bytes = *budget ? file_read(path, NULL) : NULL;
	if (!bytes)
		return;
	--*budget;
	for (struct span text = span_of_bytes(bytes), line; span_take_line(&text, &line);) {
		line = span_trim(line);
		if (span_take(&line, "include:")) {
			g_autofree char *other = span_dup(span_trim(line));
			gather(events_dir, other, file, budget, out);
		} else if (line.size && *line.at != '#') {
			g_string_append_c(g_string_append_len(out, line.at, (gssize)line.size),
					  '\n');
		}
	}
}

static GString *read_with_includes(const char *events_dir, const char *cpu, const char *file)
{
	GString *text = g_string_new(NULL);
	unsigned budget = MOST_INCLUDES;
	gather(events_dir, cpu, file, &budget, text);
	return text;
}

struct event_line {
	uint64_t code;
	struct span name, masks, description;
};

// "event:0x3c counters:0,1 um:MASKS minimum:6000 name:NAME : DESCRIPTION"
static struct event_line parse_event(struct span line)
{
	struct event_line event = { .code = UINT64_MAX, .name = span_of("") };
	for (struct span word; (word = span_take_word(&line)).size;) {
		if (span_take(&word, ":")) {
			event.description = span_trim(span_between(word.at, span_end(line)));
			break;
		}
		if (span_take(&word, "event:"))
			span_to_number(word, 16, &event.code);
		else if (span_take(&word, "um:"))
			event.masks = word;
		else if (span_take(&word, "name:"))
			event.name = word;
	}
	return event;
}

// Under "name:MASKS ..." come lines "VALUE [extra:BITS NAME] DESCRIPTION". The last match counts.
static char *describe_mask(struct span text, struct span masks, uint32_t unit_mask)
{
	struct span found = span_of("multiple flags");
	bool inside = false;
	for (struct span line; span_take_line(&text, &line);) {
		struct span word = span_take_word(&line);
		uint64_t value;
		if (span_take(&word, "name:"))
			inside = span_equal(word, masks);
		if (!inside || !span_to_number(word, 16, &value) || value != unit_mask)
			continue;
		found = span_trim(line);
		if (span_starts(found, "extra:")) {
			span_take_word(&line);
			struct span name = span_take_word(&line);
			found = span_trim(line).size ? span_trim(line) : name;
		}
	}
	return span_dup(found);
}

struct event_texts describe_event(const char *events_dir, const char *cpu_directory,
				  const char *name, uint32_t code, uint32_t unit_mask)
{
	g_autoptr(GString) events = read_with_includes(events_dir, cpu_directory, "events");
	struct event_line best = { 0 };
	int best_fit = 0;
	for (struct span text = { events->str, events->len }, line; span_take_line(&text, &line);) {
		struct event_line event = parse_event(line);
		int fit = 2 * span_is(event.name, name) + (event.code == code);
		if (fit > best_fit) {
			best = event;
			best_fit = fit;
		}
	}
	if (best_fit) {
		g_autoptr(GString) masks =
			read_with_includes(events_dir, cpu_directory, "unit_masks");
		return (struct event_texts){ span_dup(best.description),
					     describe_mask((struct span){ masks->str, masks->len },
							   best.masks, unit_mask) };
	}
	for (size_t i = 0; i < G_N_ELEMENTS(built_in); i++) {
		if (g_str_has_prefix(cpu_directory, built_in[i].cpu) &&
		    !g_ascii_strcasecmp(name, built_in[i].name))
			return (struct event_texts){ g_strdup(built_in[i].description),
						     unit_mask ? NULL
							       : g_strdup(built_in[i].mask_zero) };
	}
	return (struct event_texts){ 0 };
}
