// Events and their unit masks, from OProfile's event files where they are installed.
#include "session.h"

#include "import/event_files.h"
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
	uint64_t code, least_count;
	struct span name, masks, description;
};

// "event:0x3c counters:0,1 um:MASKS minimum:6000 name:NAME : DESCRIPTION"
static struct event_line parse_event(struct span line)
{
	struct event_line event = { .code = UINT64_MAX,
				    .name = span_of(""),
				    .description = span_of("") };
	for (struct span word; (word = span_take_word(&line)).size;) {
		if (span_take(&word, ":")) {
			event.description = span_trim(span_between(word.at, span_end(line)));
			break;
		}
		if (span_take(&word, "event:"))
			span_to_number(word, 16, &event.code);
		else if (span_take(&word, "minimum:"))
			span_to_number(word, 10, &event.least_count);
		else if (span_take(&word, "um:"))
			event.masks = word;
		else if (span_take(&word, "name:"))
			event.name = word;
	}
	return event;
}

struct mask_line {
	uint64_t value;
	struct span extra, name, description;
};

// The unit masks of one event.
typedef struct {
	GString *text; // that the spans borrow from
	GArray *lines; // struct mask_line
	struct span usual;
	bool combine; // they are bits, of which several may be set
} Masks;

static void masks_clear(Masks *masks)
{
	g_string_free(masks->text, true);
	g_array_unref(masks->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Masks, masks_clear)

// Under "name:MASKS type:TYPE default:MASK" come lines "VALUE [extra:BITS NAME] DESCRIPTION".
static Masks read_masks(const char *events_dir, const char *cpu, struct span name)
{
	Masks masks = { read_with_includes(events_dir, cpu, "unit_masks"),
			array_of(struct mask_line), span_of("0"), false };
	bool inside = false;
	for (struct span text = { masks.text->str, masks.text->len }, line;
	     span_take_line(&text, &line);) {
		struct span word = span_take_word(&line);
		struct mask_line mask = { .extra = span_of(""), .name = span_of("") };
		if (span_take(&word, "name:")) {
			inside = span_equal(word, name);
			while (inside && (word = span_take_word(&line)).size) {
				masks.combine |= span_is(word, "type:bitmask");
				masks.usual = span_take(&word, "default:") ? word : masks.usual;
			}
		} else if (inside && span_to_number(word, 16, &mask.value)) {
			if (span_starts(span_trim(line), "extra:")) {
				mask.extra = span_skip(span_take_word(&line), strlen("extra:"));
				mask.name = span_take_word(&line);
			}
			mask.description = span_trim(line).size ? span_trim(line) : mask.name;
			g_array_append_val(masks.lines, mask);
		}
	}
	return masks;
}

// As in opreport, the last match counts.
static char *describe_mask(const Masks *masks, uint32_t unit_mask)
{
	struct span found = span_of("multiple flags");
	for_each_in(const struct mask_line, mask, masks->lines)
		found = mask->value == unit_mask ? mask->description : found;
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
		g_auto(Masks) masks = read_masks(events_dir, cpu_directory, best.masks);
		return (struct event_texts){ span_dup(best.description),
					     describe_mask(&masks, unit_mask) };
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

const char *event_files_directory(void)
{
	return g_getenv("OPROFILE_EVENTS_DIR") ?: "/usr/share/oprofile";
}

// Takes a list such as "cmask=1,inv,edge".
static uint32_t extra_bits(struct span extra)
{
	enum { EDGE = 1 << 18, ANY_THREAD = 1 << 21, INVERT = 1 << 23, COUNTER_MASK_SHIFT = 24 };
	g_autofree char *text = span_dup(extra);
	const char *counter_mask = strstr(text, "cmask=");
	uint8_t threshold =
		counter_mask ? (uint8_t)g_ascii_strtoull(counter_mask + strlen("cmask="), NULL, 16)
			     : 0;
	return (strstr(text, "edge") ? EDGE : 0) | (strstr(text, "any") ? ANY_THREAD : 0) |
	       (strstr(text, "inv") ? INVERT : 0) | (uint32_t)threshold << COUNTER_MASK_SHIFT;
}

// Of the lines that share a number, that number means the one without extra bits.
static bool choose_mask(const Masks *masks, const char *text, struct listed_event *found)
{
	char *end;
	uint64_t number = g_ascii_strtoull(text, &end, 0), all = 0;
	const struct mask_line *chosen = NULL;
	for_each_in(const struct mask_line, mask, masks->lines) {
		all |= mask->value;
		if ((*end ? span_is(mask->name, text) : mask->value == number) &&
		    (!chosen || (extra_bits(chosen->extra) && !extra_bits(mask->extra))))
			chosen = mask;
	}
	if (!chosen && (*end || (number & ~all) || (number && !masks->combine)))
		return false;
	found->unit_mask = (uint32_t)(chosen ? chosen->value : number);
	found->extra_bits = chosen ? extra_bits(chosen->extra) : 0;
	found->mask_description =
		chosen ? span_dup(chosen->description) : describe_mask(masks, found->unit_mask);
	return true;
}

bool event_files_find(const char *events_dir, const char *cpu_type, const char *name,
		      const char *mask, struct listed_event *found, GError **error)
{
	g_autoptr(GString) events = read_with_includes(events_dir, cpu_type, "events");
	bool is_listed = false;
	// Several events may have one name, and differ in their masks.
	for (struct span text = { events->str, events->len }, line; span_take_line(&text, &line);) {
		struct event_line event = parse_event(line);
		if (!span_is(event.name, name) || event.code == UINT64_MAX)
			continue;
		is_listed = true;
		g_auto(Masks) masks = read_masks(events_dir, cpu_type, event.masks);
		g_autofree char *usual = span_dup(masks.usual);
		*found = (struct listed_event){ .code = event.code,
						.least_count = event.least_count };
		if (choose_mask(&masks, mask ?: usual, found)) {
			found->description = span_dup(event.description);
			return true;
		}
	}
	if (is_listed)
		return fail(error, "Invalid unit mask %s for event %s", mask ?: "by default", name);
	if (events->len)
		return fail(error, "No event named %s is available.", name);
	return fail(error,
		    "No event named %s is available. Events other than the general ones need "
		    "OProfile's event files, and %s has none for %s; OPROFILE_EVENTS_DIR names "
		    "another place",
		    name, events_dir, cpu_type);
}
