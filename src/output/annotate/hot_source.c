// The source of each hot function, for a terminal. A sample in inlined code also counts in the
// totals of the lines that it was inlined at, so that the user's own file can lead.
#include "base/notices.h"
#include "model/my_code.h"
#include "pane.h"
#include "troubles.h"

enum { MARGIN_LINES = 2 }; // before the first line with samples, and behind the last

struct file {
	struct {
		Binary *binary;
		const char *name; // equal names are equal pointers
	} key;
	char *path;
	SourceFile *text; // NULL if it cannot be read
	bool is_withheld, is_mine, is_wanted;
	uint64_t last_line;
	bucket_id bucket;
	bool is_worth_a_warning;
};

struct line {
	uint64_t key; // its number
	bucket_id self, total;
	// Each sample blames one line: the innermost of the user's, or else of the function's file.
	bucket_id blame;
};

// What one function has in one file.
struct section {
	struct file *file;
	Catalog *lines;
	bucket_id blame, total;
	bool is_own; // the function is defined here
};

struct listing {
	struct sheet sheet;
	MyCode *mine;
	GStringChunk *names;
	Catalog *files;
	GArray **sections; // by row; NULL if it is not shown
	uint64_t highest_number;
	bool has_inlined;
	GArray *sites; // may be NULL
};

static struct file *file_named(struct listing *listing, image_id image, const char *name)
{
	const struct annotation_style *style = listing->sheet.style;
	g_autofree char *escaped = span_escape_unprintable(span_of(name));
	struct file wanted = {
		.key = { profile_image(listing->sheet.table->scope->profile, image)->binary,
			 g_string_chunk_insert_const(listing->names, escaped ?: name) }
	};
	struct file *file = catalog_put(listing->files, &wanted.key);
	if (!file->path) {
		g_autofree char *path =
			source_file_path(file->key.binary, file->key.name, &style->places);
		file->path = printable_line(span_of(path));
		file->text = source_file_open(file->key.binary, file->key.name, &style->places,
					      &file->is_withheld);
		file->is_mine = my_code_has_line(listing->mine, image, NULL, file->key.name);
		file->is_wanted = takes_file(style, path);
		file->bucket = buckets_add(listing->sheet.buckets);
	}
	return file;
}

// It moves when another is added.
static struct section *section_of(const struct listing *listing, row_id row, struct file *file)
{
	GArray *sections = listing->sections[row];
	for_each_in(struct section, section, sections) {
		if (section->file == file)
			return section;
	}
	struct section added = { file, catalog_of(struct line),
				 .blame = buckets_add(listing->sheet.buckets) };
	added.total = buckets_add(listing->sheet.buckets);
	g_array_append_val(sections, added);
	return &g_array_index(sections, struct section, sections->len - 1);
}

static struct line *line_in(struct listing *listing, struct section *section, uint64_t number)
{
	uint32_t next = section->lines->count, id = catalog_add(section->lines, &number);
	struct line *line = catalog_at(section->lines, id);
	if (id == next) {
		line->self = buckets_add(listing->sheet.buckets);
		line->total = buckets_add(listing->sheet.buckets);
		line->blame = buckets_add(listing->sheet.buckets);
	}
	section->file->last_line = MAX(section->file->last_line, number);
	listing->highest_number = MAX(listing->highest_number, number + MARGIN_LINES);
	return line;
}

struct place {
	struct file *file;
	uint64_t number;
};

// Where a location is, and then where that was inlined, and so on.
static GArray *places_of(struct listing *listing, const struct location *location)
{
	const Scope *scope = listing->sheet.table->scope;
	image_id image = profile_symbol(scope->profile, location->symbol)->image;
	GArray *places = array_of(struct place);
	struct place place = { file_named(listing, image, location->file), location->line };
	g_array_append_val(places, place);
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	if (location->origin && !scope->query->inlines)
		binary_inlined_at(location->origin->binary,
				  location->address + location->origin->shift, calls);
	for_each_in(const struct inlined_call, call, calls) {
		if (!call->site.file)
			continue;
		place = (struct place){ file_named(listing, image, call->site.file),
					call->site.number };
		g_array_append_val(places, place);
	}
	return places;
}

static unsigned blamed_place(const struct place *places, unsigned count)
{
	unsigned own = count - 1, mine = count;
	for (unsigned i = count; i--;) {
		if (places[i].number && places[i].file == places[count - 1].file)
			own = i;
		if (places[i].number && places[i].file->is_mine)
			mine = i;
	}
	return mine < count ? mine : own;
}

static void add_location(struct listing *listing, row_id row, location_id id)
{
	Buckets *buckets = listing->sheet.buckets;
	g_autoptr(GArray) all =
		places_of(listing, profile_location(listing->sheet.table->scope->profile, id));
	const struct place *places = (const struct place *)all->data;
	unsigned blamed = blamed_place(places, all->len);
	for (unsigned i = 0; i < all->len; i++) {
		struct section *section = section_of(listing, row, places[i].file);
		const struct line *line = line_in(listing, section, places[i].number);
		bool repeats_file = false, repeats_line = false;
		for (unsigned inner = 0; inner < i; inner++) {
			repeats_file |= places[inner].file == places[i].file;
			repeats_line |= !memcmp(&places[inner], &places[i], sizeof *places);
		}
		if (!i)
			buckets_put(buckets, id, line->self, true);
		if (!repeats_line)
			buckets_put(buckets, id, line->total, true);
		if (listing->sites)
			g_array_append_val(listing->sites,
					   ((struct listing_site){ id, line->total }));
		if (!repeats_file) {
			buckets_put(buckets, id, section->total, true);
			buckets_put(buckets, id, section->file->bucket, true);
		}
		if (i == blamed) {
			buckets_put(buckets, id, line->blame, true);
			buckets_put(buckets, id, section->blame, true);
		}
		section->is_own |= i + 1 == all->len;
		listing->has_inlined |= i && !repeats_line;
	}
}

static double share_in(const struct sheet *sheet, bucket_id bucket)
{
	return leading_share(sheet->table, bucket_samples(sheet->buckets, bucket), 0);
}

static int compare_sections(const void *left, const void *right, void *sheet)
{
	const struct section *a = left, *b = right;
	return COMPARE(share_in(sheet, b->blame), share_in(sheet, a->blame)) ?: COMPARE(share_in(sheet, b->total), share_in(sheet, a->total)) ?: strcmp(a->file->path, b->file->path);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE((*(const struct line *const *)a)->key,
		       (*(const struct line *const *)b)->key);
}

static bool is_shown(const struct sheet *sheet, bucket_id bucket)
{
	return is_sampled(sheet, bucket) &&
	       largest_share(sheet, bucket_samples(sheet->buckets, bucket)) >=
		       MIN(sheet->style->threshold / 100, WARM);
}

static const struct line *hottest_line(const struct sheet *sheet, const struct section *section)
{
	const struct line *hottest = catalog_at(section->lines, 0);
	for (uint32_t id = 1; id < section->lines->count; id++) {
		const struct line *line = catalog_at(section->lines, id);
		if ((COMPARE(share_in(sheet, line->blame), share_in(sheet, hottest->blame))
			     ?: COMPARE(share_in(sheet, line->self),
					share_in(sheet, hottest->self))) > 0)
			hottest = line;
	}
	return hottest;
}

static const char *text_of(const struct file *file, uint64_t number)
{
	return !number ? "(no line)"
	       : file->text && number <= file->text->lines->len
		       ? file->text->lines->pdata[number - 1]
		       : "";
}

// Adds the lines from `from` to before `to`, as far as their text is known.
static void add_cold_lines(GArray *lines, const struct file *file, uint64_t from, uint64_t to)
{
	for (; file->text && from < MIN(to, file->text->lines->len + 1); from++) {
		struct pane_line line = { NO_ID, NO_ID, from, .text = text_of(file, from) };
		g_array_append_val(lines, line);
	}
}

// Of a library's inlined code, only the hot lines are of interest.
static GArray *lines_to_show(Pane *pane, const struct section *section, bool in_full,
			     const struct line *hottest)
{
	const struct file *file = section->file;
	g_autoptr(GPtrArray) sampled = g_ptr_array_new();
	for (uint32_t id = 0; id < section->lines->count; id++) {
		struct line *line = catalog_at(section->lines, id);
		if (in_full ? is_sampled(pane->sheet, line->total)
			    : is_shown(pane->sheet, line->self))
			g_ptr_array_add(sampled, line);
		else
			pane->left_out |= is_sampled(pane->sheet, line->self);
	}
	g_ptr_array_sort(sampled, compare_numbers);
	GArray *lines = array_of(struct pane_line);
	uint64_t last = 0;
	for_each_pointer(const struct line, line, sampled) {
		if (in_full)
			add_cold_lines(lines, file,
				       last ? last + 1
					    : MAX(line->key, MARGIN_LINES + 1) - MARGIN_LINES,
				       line->key);
		struct pane_line shown = { line->self,      line->total,
					   line->key,       text_of(file, line->key),
					   line == hottest, .blame = line->blame };
		g_array_append_val(lines, shown);
		last = line->key;
	}
	if (in_full && last)
		add_cold_lines(lines, file, last + 1, last + 1 + MARGIN_LINES);
	return lines;
}

static void put_advice(Pane *pane, const char *lack)
{
	g_autofree char *note =
		g_strconcat(lack, "; try -a",
			    pane->sheet->table->scope->query->my_code ? "" : " or --my-code", NULL);
	pane_put_note(pane, note);
}

static void put_section(Pane *pane, const struct section *section, const struct line *hottest,
			bool leads)
{
	const struct annotation_style *style = pane->sheet->style;
	struct file *file = section->file;
	bool in_full = leads || ((file->is_mine || section->is_own) &&
				 is_shown(pane->sheet, section->total));
	// Bare numbers of a library's lines would only push the user's off the screen.
	if (!file->text && !file->is_mine && style->threshold > 0 &&
	    !has_any(style->include_files)) {
		pane->left_out_bare_lines = true;
		file->is_worth_a_warning |= leads;
		if (leads)
			put_advice(pane, "no source text");
		return;
	}
	g_autoptr(GArray) lines = lines_to_show(pane, section, in_full, hottest);
	if (!lines->len)
		return;
	pane_put_note(pane, file->path);
	pane_put_lines(pane, lines);
	file->is_worth_a_warning = true;
}

static void put_function(Pane *pane, row_id row, GArray *sections)
{
	const struct sheet *sheet = pane->sheet;
	const struct line *hottest = NULL;
	bool has_lines = false;
	g_array_sort_with_data(sections, compare_sections, (void *)sheet);
	for_each_in(const struct section, section, sections) {
		has_lines |= is_sampled(sheet, section->total);
		if (!section->file->is_wanted || !is_sampled(sheet, section->total))
			continue;
		bool leads = !hottest;
		if (leads) {
			hottest = hottest_line(sheet, section);
			g_autofree char *remark =
				g_strdup_printf("hottest at %s:%" PRIu64,
						base_name(section->file->key.name), hottest->key);
			pane_put_function(pane, row, hottest->key ? remark : NULL);
		}
		put_section(pane, section, hottest, leads);
	}
	if (has_lines || has_any(sheet->style->include_files))
		return;
	bool is_other = is_other_code(sheet->table->scope->profile,
				      row_at(sheet->table->rows, row)->location);
	pane_put_function(pane, row, is_other ? "with no frame of yours" : NULL);
	if (!is_other)
		put_advice(pane, "no source lines");
}

// Also frees the files.
static void tell_troubles(const struct listing *listing, GPtrArray *notices)
{
	struct troubles troubles = { .with_children =
					     listing->sheet.table->scope->query->children };
	for (uint32_t id = 0; id < listing->files->count; id++) {
		struct file *file = catalog_at(listing->files, id);
		if (file->is_worth_a_warning)
			troubles_check_source(&troubles, file->text, file->is_withheld,
					      file->key.name, file->last_line,
					      share_in(&listing->sheet, file->bucket));
		g_clear_pointer(&file->text, source_file_free);
		g_free(file->path);
	}
	troubles_tell(&troubles, notices);
}

bool show_hot_source(struct listing_text *text, const Table *table,
		     const struct annotation_style *style, GPtrArray *notices, GError **error)
{
	const Profile *profile = table->scope->profile;
	g_autoptr(MyCode) mine = my_code_new(profile, table->scope->query->my_code);
	g_autoptr(Catalog) files = catalog_of(struct file);
	g_autofree GArray **sections = g_new0(GArray *, rows_count(table->rows) + 1);
	struct listing listing = { { table, style, buckets_new(table) },
				   mine,
				   g_string_chunk_new(1 << 12),
				   files,
				   .sections = sections,
				   .sites = text->sites };
	g_autoptr(GArray) rows = pane_rows(&listing.sheet);
	for_each_in(const row_id, row, rows)
		sections[*row] = array_of(struct section);
	bool has_lines = false;
	for (location_id id = 0; id < profile->locations->count; id++) {
		row_id row = shown_row_at(table, id);
		if (row == NO_ID || !profile_location(profile, id)->file)
			continue;
		has_lines = true;
		if (sections[row])
			add_location(&listing, row, id);
	}
	buckets_finish(listing.sheet.buckets);
	if (has_lines) {
		Pane pane = pane_begin(text, &listing.sheet, MAX(listing.highest_number, 1),
				       listing.has_inlined);
		for_each_in(const row_id, row, rows)
			put_function(&pane, *row, sections[*row]);
		pane_end(&pane);
	}
	tell_troubles(&listing, notices);
	for_each_in(const row_id, row, rows) {
		for_each_in(const struct section, section, sections[*row])
			catalog_free(section->lines);
		g_array_unref(sections[*row]);
	}
	g_string_chunk_free(listing.names);
	buckets_free(listing.sheet.buckets);
	return has_lines || fail(error, NO_SOURCE_LINES, how_to_get_lines_of_rows(table));
}
