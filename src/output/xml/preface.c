#include "xml.h"

#include "../common/labels.h"

// The schema takes only names in some attributes, with a colon or without. The caller frees it.
static char *xml_name(const char *text, const char *colon)
{
	g_autofree char *allowed =
		g_strconcat(G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-", colon, NULL);
	return g_strcanon(g_strconcat(g_ascii_isalpha(*text) ? "" : "_", text, NULL), allowed, '_');
}

static void put_machine(Writer *out, const struct machine *machine)
{
	// OProfile's own name for a processor is "TYPE/PROCESSOR", or has no processor.
	g_auto(GStrv) parts = g_strsplit(machine->directory ?: "", "/", 2);
	g_autofree char *name = xml_name(machine->name ?: "unknown", "");
	put_markup(out, " cputype=\"%s\"\n", parts[0] ?: "unknown");
	if (!parts[0] || parts[1])
		put_markup(out, " processor=\"%s\"\n", parts[0] ? parts[1] : name);
}

static void put_head(const struct xml *xml, int32_t cpus)
{
	// The options that opreport repeats, and whether it says only "true" of them.
	static const struct {
		const char *attribute, *option;
		bool is_flag;
	} repeated[] = {
		{ "session", "", false },
		{ "debuginfo", "debug-info", true },
		{ "details", "details", true },
		{ "imagepath", "image-path", false },
		{ "merge", "merge", false },
		{ "excludedependent", "exclude-dependent", true },
		{ "excludesymbols", "exclude-symbols", false },
		{ "includesymbols", "include-symbols", false },
	};
	Writer *out = xml->out;
	const struct machine *machine = &xml->scope->profile->machines[SIDE_MAIN];
	put_text(out, "<?xml version=\"1.0\" ?>\n<profile  schemaversion=\"3.1\"");
	put_machine(out, machine);
	if (cpus > 1)
		put_format(out, " separatedcpus=\"%d\"\n", cpus);
	put_markup(out, " mhz=\"%.2f\"\n title=\"opreport %s\">\n<options ",
		   g_ascii_strtod(machine->mhz ?: "0", NULL), xml->style->command);
	for (size_t i = 0; i < G_N_ELEMENTS(repeated); i++) {
		const char *value = style_option(xml->style, repeated[i].option);
		if (value)
			put_markup(out, " %s=\"%s\"", repeated[i].attribute,
				   repeated[i].is_flag ? "true" : value);
	}
	put_text(out, "/>\n");
}

// Numbers the events by name, as opreport does. Returns how many there are.
static uint32_t put_setup(const struct xml *xml, uint32_t *event_numbers)
{
	g_autoptr(Interner) names = interner_new(0);
	put_text(xml->out, "<setup>\n");
	for (uint32_t class = 0; class < xml->scope->classes->count; ++class) {
		const struct event *event = &class_at(xml, class)->event;
		uint64_t key[] = { (uintptr_t)event->name, event->ordinal };
		uint32_t next = names->count;
		if ((event_numbers[class] = interner_add(names, key, sizeof key)) != next)
			continue;
		g_autofree char *name = xml_name(event->name, ":");
		if (!strcmp(event->name, TIMER_EVENT))
			put_format(xml->out, "<timersetup  rtcinterrupts=\"%" PRIu64 "\"/>\n",
				   event->period);
		else
			put_markup(xml->out,
				   "<eventsetup  id=\"%u\" eventname=\"%s\" unitmask=\"%u\" "
				   "setupcount=\"%" PRIu64 "\"/>\n",
				   next, name, event->unit_mask, event->period);
	}
	put_text(xml->out, "</setup>\n\n");
	return names->count;
}

void put_xml_preface(struct xml *xml)
{
	int32_t last_cpu = 0;
	bool masks = false;
	for (uint32_t class = 0; class < xml->scope->classes->count; ++class) {
		last_cpu = CLAMP(id_at(xml, class, KEY_CPU), last_cpu, INT32_MAX - 1);
		masks |= class_at(xml, class)->event.unit_mask != 0;
	}
	put_head(xml, last_cpu + 1);
	g_autofree uint32_t *event_numbers = ids_new(xml->scope->classes->count);
	uint32_t events = put_setup(xml, event_numbers);
	if (!last_cpu && events == 1 && !masks)
		return;
	// Threads are told apart by the structure, so their classes share a name.
	g_autoptr(Interner) subclasses = interner_new(0);
	xml->subclass_of = ids_new(xml->scope->classes->count);
	put_text(xml->out, "<classes>\n");
	for (uint32_t class = 0; class < xml->scope->classes->count; ++class) {
		uint32_t key[] = { (uint32_t)id_at(xml, class, KEY_CPU),
				   class_at(xml, class)->event_id },
			 next = subclasses->count;
		if ((xml->subclass_of[class] = interner_add(subclasses, key, sizeof key)) != next)
			continue;
		put_format(xml->out, "<class  name=\"c%u\"", next);
		if (last_cpu)
			put_format(xml->out, " cpu=\"%d\"", id_at(xml, class, KEY_CPU));
		if (events > 1)
			put_format(xml->out, " event=\"%u\"", event_numbers[class]);
		if (masks)
			put_format(xml->out, " mask=\"%u\"", class_at(xml, class)->event.unit_mask);
		put_text(xml->out, "/>\n");
	}
	put_text(xml->out, "</classes>\n");
}
