// Which function each caller and callee line means. Several blocks may read the same, and a line
// belongs to one only if that lists the arc too, or has hidden lines that could hold it.
#include "opreport.h"

enum { MOST_TRIED = 64 };

struct linker {
	const struct report *report;
	struct link *links;  // by row of the section
	uint32_t *name_of;   // by row
	uint32_t *next;      // by row: the next one in its queue, + 1, or 0
	Catalog *taken;      // (group, role, node): no block lists a function twice on one side
	Interner *blockless; // (name, copy) of functions without a block
	Interner *copies;    // (group, role, name) -> how many such it has so far
};

static const struct group *group_at(const struct linker *linker, uint32_t index)
{
	return &g_array_index(linker->report->groups, struct group, index);
}

static void number_names(struct linker *linker, Interner *names)
{
	g_autoptr(GString) key = g_string_new(NULL);
	for_each_in(const struct group, group, linker->report->groups) {
		for (uint32_t i = group->first; i < group->end; i++) {
			const struct report_row *row = section_row(linker->report->section, i);
			struct span parts[] = { row->file, row->image, row->application,
						row->symbol };
			uint64_t numbers[] = { row->address, row->file_line };
			g_string_append_len(g_string_truncate(key, 0), (const char *)numbers,
					    sizeof numbers);
			for (size_t j = 0; j < G_N_ELEMENTS(parts); j++)
				g_string_append_c(g_string_append_len(key, parts[j].at,
								      (gssize)parts[j].size),
						  '\n');
			linker->name_of[i] = interner_add(names, key->str, key->len);
		}
	}
}

static bool is_taken(const struct linker *linker, uint32_t group, enum role role, uint32_t node)
{
	uint32_t key[] = { group, role, node };
	return catalog_find(linker->taken, key) != NO_ID;
}

static void set_link(struct linker *linker, uint32_t group, uint32_t row, uint32_t node,
		     bool is_mirror)
{
	uint32_t key[] = { group, section_row(linker->report->section, row)->role, node };
	catalog_add(linker->taken, key);
	linker->links[row] = (struct link){ node, is_mirror };
}

static bool is_line(const struct linker *linker, uint32_t index, enum role role)
{
	const struct report_row *row = section_row(linker->report->section, index);
	return row->role == role && !row->is_self && linker->links[index].node == NO_ID;
}

// The caller lines with these ends and counts.
struct queue {
	struct queue_key {
		uint32_t caller, callee;
		uint64_t counts; // a hash of them
	} key;
	uint32_t first; // a row + 1, or 0
};

static uint32_t *queue_for(const struct linker *linker, Catalog *queues, uint32_t caller,
			   uint32_t callee, uint32_t row)
{
	const struct section *section = linker->report->section;
	struct queue_key key = { caller, callee, 0 };
	for (uint32_t class = 0; class < section->layout.classes; ++class)
		key.counts = key.counts * 0x9e3779b97f4a7c15 +
			     (uint64_t)section_row(section, row)->cells[class].count;
	return &((struct queue *)catalog_put(queues, &key))->first;
}

// Each arc is printed under its caller and under its callee.
static void pair_lines(struct linker *linker)
{
	uint32_t count = linker->report->groups->len;
	g_autoptr(Catalog) queues = catalog_of(struct queue);
	catalog_expect(queues, linker->report->section->rows->len / 2);
	g_autofree uint32_t *group_of = ids_new(linker->report->section->rows->len);
	for (uint32_t g = count; g--;) {
		const struct group *group = group_at(linker, g);
		for (uint32_t i = group->own; i-- > group->first;) {
			if (!is_line(linker, i, ROLE_CALLER))
				continue;
			uint32_t *queue = queue_for(linker, queues, linker->name_of[i],
						    linker->name_of[group->own], i);
			linker->next[i] = *queue;
			*queue = i + 1;
			group_of[i] = g;
		}
	}
	for (uint32_t g = 0; g < count; g++) {
		const struct group *group = group_at(linker, g);
		for (uint32_t i = group->own + 1; i < group->end; i++) {
			if (!is_line(linker, i, ROLE_CALLEE))
				continue;
			uint32_t *at = queue_for(linker, queues, linker->name_of[group->own],
						 linker->name_of[i], i);
			// The search gives up at an own row's entry, as that is in no queue and so
			// is 0.
			for (int tried = 0;
			     *at && is_taken(linker, g, ROLE_CALLEE, group_of[*at - 1]); tried++)
				at = tried < MOST_TRIED ? &linker->next[*at - 1]
							: &linker->next[group->own];
			if (!*at)
				continue;
			uint32_t mirror = *at - 1;
			*at = linker->next[mirror];
			set_link(linker, g, i, group_of[mirror], false);
			set_link(linker, group_of[mirror], mirror, g, true);
		}
	}
}

static uint32_t blockless_node(struct linker *linker, uint32_t group, enum role role, uint32_t name)
{
	uint32_t place[] = { group, role, name };
	uint32_t key[] = { name,
			   (*(uint32_t *)interner_put(linker->copies, place, sizeof place))++ };
	return linker->report->groups->len + interner_add(linker->blockless, key, sizeof key);
}

static void place_lone_lines(struct linker *linker, struct remainders *remainders,
			     uint32_t name_count)
{
	uint32_t count = linker->report->groups->len;
	g_autofree uint32_t *first_block = ids_new(name_count), *next_block = ids_new(count);
	for (uint32_t g = count; g--;) {
		uint32_t *first = &first_block[linker->name_of[group_at(linker, g)->own]];
		next_block[g] = *first;
		*first = g;
	}
	for (uint32_t g = 0; g < count; g++) {
		for (uint32_t i = group_at(linker, g)->first; i < group_at(linker, g)->end; i++) {
			const struct report_row *row = section_row(linker->report->section, i);
			if (!is_line(linker, i, ROLE_CALLER) && !is_line(linker, i, ROLE_CALLEE))
				continue;
			// A caller would list this function among its callees, and the reverse.
			enum part part = row->role == ROLE_CALLER ? BELOW : ABOVE;
			int tried = 0;
			uint32_t block = first_block[linker->name_of[i]];
			while (block != NO_ID &&
			       (remainders->of_group[block][part].room <
					(double)row->cells->count ||
				is_taken(linker, g, row->role, block) ||
				is_taken(linker, block, part == BELOW ? ROLE_CALLEE : ROLE_CALLER,
					 g)))
				block = tried++ < MOST_TRIED ? next_block[block] : NO_ID;
			if (block != NO_ID)
				remainders->of_group[block][part].room -= (double)row->cells->count;
			else
				block = blockless_node(linker, g, row->role, linker->name_of[i]);
			set_link(linker, g, i, block, false);
		}
	}
}

struct link *link_blocks(const struct report *report, struct remainders *first_class,
			 uint32_t *node_count)
{
	uint32_t rows = report->section->rows->len;
	g_autoptr(Interner) names = interner_new(0);
	g_autoptr(Catalog) taken = catalog_new(3 * sizeof(uint32_t), 3 * sizeof(uint32_t));
	catalog_expect(taken, rows - report->groups->len);
	g_autoptr(Interner) blockless = interner_new(0);
	g_autoptr(Interner) copies = interner_new(sizeof(uint32_t));
	g_autofree uint32_t *name_of = ids_new(rows), *next = g_new0(uint32_t, rows + 1);
	struct linker linker = {
		report, g_new0(struct link, rows + 1), name_of, next, taken, blockless, copies
	};
	for (uint32_t i = 0; i < rows; i++)
		linker.links[i] = (struct link){ NO_ID, false };
	number_names(&linker, names);
	pair_lines(&linker);
	place_lone_lines(&linker, first_class, names->count);
	*node_count = report->groups->len + blockless->count;
	return linker.links;
}
