// Disassembled functions with the samples of each instruction.
#include "../common/labels.h"
#include "base/notices.h"
#include "functions.h"
#include "model/names.h"
#include "pane.h"
#include "troubles.h"

enum {
	// With more functions in an image, opannotate lists them by address, under one heading.
	MOST_WITH_OWN_HEADING = 50,
	// As objdump -S, a source line comes with up to this many before it that were not shown
	// yet.
	LEADING_LINES = 5,
};

// A function as it is printed.
struct block {
	const struct listed_image *in;
	row_id row;
	uint64_t address;
	const char *label, *section;   // objdump's; NULL if it was not disassembled
	GArray *lines;                 // struct sheet_line
	struct code_line outer, inner; // what a terminal was shown last: see add_places()
};

// A source file that is shown between instructions.
struct source {
	struct {
		Binary *binary;
		const char *name;
	} key;
	SourceFile *text; // may be NULL
	bool is_withheld;
	bucket_id bucket;
	uint32_t highest_line;
	// The block that showed it last, the line that it showed last, and the highest.
	uint32_t block, last_shown, highest_shown;
};

struct AssemblyListing {
	struct sheet sheet;
	GArray *images, *blocks, *sites;
	Catalog *sources;
	GStringChunk *strings;
};

static struct source *source_named(AssemblyListing *listing, Binary *binary, const char *name)
{
	struct source wanted = { .key = { binary, name } };
	uint32_t next = listing->sources->count;
	uint32_t id = catalog_add(listing->sources, &wanted.key);
	struct source *source = catalog_at(listing->sources, id);
	if (id == next) {
		source->text = source_file_open(binary, name, &listing->sheet.style->places,
						&source->is_withheld);
		source->bucket = buckets_add(listing->sheet.buckets);
		source->block = NO_ID;
	}
	return source;
}

static void add_line(struct block *block, bucket_id bucket, const char *text)
{
	struct sheet_line line = { bucket, text, NULL };
	g_array_append_val(block->lines, line);
}

// Adds a line of source with its place, unless that is *shown already.
static void add_place(AssemblyListing *listing, struct block *block, struct code_line at,
		      struct code_line *shown)
{
	if (!at.file || !at.number || (at.file == shown->file && at.number == shown->number))
		return;
	*shown = at;
	const SourceFile *file = source_named(listing, block->in->image->binary, at.file)->text;
	const char *code =
		file && at.number <= file->lines->len ? file->lines->pdata[at.number - 1] : "";
	g_autofree char *name = printable_line(span_of(base_name(at.file)));
	g_autofree char *text =
		g_strdup_printf("%s:%" PRIu32 "  %s", name, at.number, code + strspn(code, " \t"));
	add_line(block, NO_ID, g_string_chunk_insert(listing->strings, text));
}

// A terminal gets the function's own line, and then the line of what was inlined there.
static void add_places(AssemblyListing *listing, struct block *block, uint64_t address,
		       struct code_line at)
{
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	binary_inlined_at(block->in->image->binary, address, calls);
	unsigned before = block->lines->len;
	add_place(listing, block,
		  calls->len ? g_array_index(calls, struct inlined_call, calls->len - 1).site : at,
		  &block->outer);
	if (block->lines->len > before)
		block->inner = block->outer;
	add_place(listing, block, at, &block->inner);
}

// Adds the source that leads up to an instruction. Returns the bucket of its file, or NO_ID.
static bucket_id add_source_lines(AssemblyListing *listing, struct block *block, uint64_t address)
{
	Binary *binary = block->in->image->binary;
	struct code_line at = binary_line_at(binary, address);
	if (!at.file || !at.number)
		return NO_ID;
	struct source *source = source_named(listing, binary, at.file);
	source->highest_line = MAX(source->highest_line, at.number);
	if (listing->sheet.style->on_terminal) {
		add_places(listing, block, address, at);
		return source->bucket;
	}
	if (source->block != listing->blocks->len)
		source->last_shown = source->highest_shown = 0;
	source->block = listing->blocks->len;
	if (!source->text || at.number == source->last_shown)
		return source->bucket;
	uint32_t first = MAX(at.number, LEADING_LINES + 1) - LEADING_LINES;
	first = MAX(first, MIN(source->highest_shown + 1, at.number));
	for (uint32_t number = first; number <= MIN(at.number, source->text->lines->len); number++)
		add_line(block, NO_ID, source->text->lines->pdata[number - 1]);
	source->last_shown = at.number;
	source->highest_shown = MAX(source->highest_shown, at.number);
	return source->bucket;
}

// The spots of a function that have no line yet.
struct spots {
	const struct spot *next, *end;
};

// Gives a line all the spots below `end`. `file` is the bucket of its source file, or NO_ID.
static void add_sampled_line(AssemblyListing *listing, struct block *block, struct spots *spots,
			     uint64_t end, const char *text, bucket_id file)
{
	Buckets *buckets = listing->sheet.buckets;
	bucket_id bucket = NO_ID;
	for (; spots->next < spots->end && spots->next->address < end; spots->next++) {
		bucket = bucket == NO_ID ? buckets_add(buckets) : bucket;
		buckets_put(buckets, spots->next->location, bucket, true);
		g_array_append_val(listing->sites,
				   ((struct listing_site){ spots->next->location, bucket }));
		if (file != NO_ID)
			buckets_put(buckets, spots->next->location, file, true);
	}
	add_line(block, bucket, text);
}

// No sample is dropped, even where objdump shows nothing. This adds those up to `last`.
static void add_stray_spots(AssemblyListing *listing, struct block *block, struct spots *spots,
			    uint64_t last)
{
	while (spots->next < spots->end && spots->next->address <= last &&
	       spots->next->address < UINT64_MAX) {
		g_autofree char *text =
			g_strdup_printf("%8" PRIx64 ":\t(not disassembled)", spots->next->address);
		add_sampled_line(listing, block, spots, spots->next->address + 1,
				 g_string_chunk_insert(listing->strings, text), NO_ID);
	}
}

// An instruction ends where the next begins, or with its range.
static uint64_t end_of(const struct listed_line *instruction, const struct listed_line *end,
		       const struct code_range *range)
{
	for (const struct listed_line *next = instruction + 1; next < end; next++) {
		if (next->kind == LISTED_INSTRUCTION)
			return next->address;
	}
	return range->end;
}

static void add_range(AssemblyListing *listing, struct block *block, struct spots *spots,
		      const struct code_range *range)
{
	const Disassembly *disassembly = block->in->disassembly;
	const struct listed_line *all = (const struct listed_line *)disassembly->lines->data;
	const struct listed_line *end = all + disassembly_find(disassembly, range->end);
	for (const struct listed_line *line = all + disassembly_find(disassembly, range->start);
	     line < end; line++) {
		block->section = block->section ?: line->section;
		bool is_label = line->kind == LISTED_LABEL && line->address == range->start &&
				table_names(listing->sheet.table, block->row).name;
		if (is_label && !block->label)
			block->label = line->text;
		else if (is_label || line->kind == LISTED_REMARK)
			add_line(block, NO_ID, line->text);
		if (line->kind != LISTED_INSTRUCTION)
			continue;
		if (line->address)
			add_stray_spots(listing, block, spots, line->address - 1);
		bucket_id file = listing->sheet.style->with_source
					 ? add_source_lines(listing, block, line->address)
					 : NO_ID;
		add_sampled_line(listing, block, spots, end_of(line, end, range), line->text, file);
	}
}

static void add_block(AssemblyListing *listing, const struct listed_image *image,
		      const struct function *function)
{
	struct row_names names = table_names(listing->sheet.table, function->row);
	const struct spot *first = (const struct spot *)function->spots->data;
	struct spots spots = { first, first + function->spots->len };
	// Of code that has neither names nor bytes there is nothing to show.
	if (!names.name && !function->ranges->len)
		return;
	struct block block = { .in = image,
			       .row = function->row,
			       .address = names.name ? names.address : first->address,
			       .lines = array_of(struct sheet_line) };
	if (image->disassembly && function->ranges->len) {
		for_each_in(const struct code_range, range, function->ranges) {
			if (block.lines->len)
				add_line(&block, NO_ID, "\t...");
			add_range(listing, &block, &spots, range);
		}
		add_stray_spots(listing, &block, &spots, UINT64_MAX);
	}
	g_array_append_val(listing->blocks, block);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct listed_image *)a)->image->path,
		      ((const struct listed_image *)b)->image->path);
}

static int compare_addresses(const void *a, const void *b, void *table)
{
	uint64_t x = table_names(table, ((const struct function *)a)->row).address;
	uint64_t y = table_names(table, ((const struct function *)b)->row).address;
	return COMPARE(x, y);
}

static bool goes_by_address(const AssemblyListing *listing, const struct listed_image *image)
{
	return listing->sheet.style->as_opannotate && image->functions->len > MOST_WITH_OWN_HEADING;
}

static void tell_troubles(const AssemblyListing *listing, GPtrArray *notices)
{
	const Table *table = listing->sheet.table;
	struct troubles troubles = { 0 };
	for_each_in(const struct listed_image, image, listing->images) {
		double share = 0;
		for_each_in(const struct function, function, image->functions)
			share += function->ranges->len
					 ? 0
					 : own_share(table, row_samples(table, function->row));
		// An image that could not be used at all has been warned of.
		if (share > 0 && (image->image->binary || image->image->problem == IMAGE_FINE))
			troubles_add(&troubles, TROUBLE_NO_CODE, image->image->path, share);
	}
	for (uint32_t id = 0; id < listing->sources->count; id++) {
		const struct source *source = catalog_at(listing->sources, id);
		troubles_check_source(
			&troubles, source->text, source->is_withheld, source->key.name,
			source->highest_line,
			own_share(table, bucket_samples(listing->sheet.buckets, source->bucket)));
	}
	troubles_tell(&troubles, notices);
}

AssemblyListing *assembly_listing_new(const Table *table, const struct annotation_style *style,
				      GPtrArray *notices, GError **error)
{
	GArray *images = disassemble_shown_rows(table, &style->objdump, error);
	if (!images)
		return NULL;
	g_autoptr(AssemblyListing) listing = g_new(AssemblyListing, 1);
	*listing = (AssemblyListing){ .sheet = { table, style, buckets_new(table) },
				      .images = images,
				      .blocks = array_of(struct block),
				      .sites = array_of(struct listing_site),
				      .sources = catalog_of(struct source),
				      .strings = g_string_chunk_new(1 << 12) };
	g_array_sort(images, compare_paths);
	g_autoptr(GArray) rows = style->on_terminal ? pane_rows(&listing->sheet) : NULL;
	g_autofree bool *is_listed = g_new0(bool, rows_count(table->rows) + 1);
	const GArray *listed = rows ?: table_shown(table);
	for_each_in(const row_id, row, listed)
		is_listed[*row] = true;
	bool has_code = false;
	for_each_in(const struct listed_image, image, images) {
		has_code |= image->disassembly != NULL;
		if (goes_by_address(listing, image))
			g_array_sort_with_data(image->functions, compare_addresses, (void *)table);
		for_each_in(const struct function, function, image->functions) {
			if (is_listed[function->row])
				add_block(listing, image, function);
		}
	}
	buckets_finish(listing->sheet.buckets);
	tell_troubles(listing, notices);
	if (has_code || !images->len)
		return g_steal_pointer(&listing);
	return fail_null(error,
			 "none of these samples is in code that could be found and disassembled");
}

void assembly_listing_free(AssemblyListing *listing)
{
	for_each_in(struct block, block, listing->blocks)
		g_array_unref(block->lines);
	for (uint32_t id = 0; id < listing->sources->count; id++)
		g_clear_pointer(&((struct source *)catalog_at(listing->sources, id))->text,
				source_file_free);
	buckets_free(listing->sheet.buckets);
	g_array_unref(listing->images);
	g_array_unref(listing->blocks);
	g_array_unref(listing->sites);
	catalog_free(listing->sources);
	g_string_chunk_free(listing->strings);
	g_free(listing);
}

static void put_plain_line(Writer *out, const struct sheet *sheet, const char *text)
{
	put_sheet_line(out, sheet, (struct sheet_line){ NO_ID, text, NULL });
}

// objdump's lines that name the file.
static void put_image_heading(Writer *out, const struct sheet *sheet, const struct listed_image *in)
{
	g_autofree char *text =
		in->disassembly ? g_strconcat(in->image->file, ":     file format ",
					      in->disassembly->file_format, NULL)
				: g_strconcat(in->image->file, ":     no machine code", NULL);
	put_plain_line(out, sheet, "");
	put_plain_line(out, sheet, text);
	put_plain_line(out, sheet, "");
}

static void put_section_heading(Writer *out, const struct sheet *sheet, const char *section)
{
	g_autofree char *text = g_strconcat("Disassembly of section ", section, ":", NULL);
	put_plain_line(out, sheet, "");
	put_plain_line(out, sheet, text);
}

static void put_label(Writer *out, const Table *table, const struct block *block)
{
	struct row_names names = table_names(table, block->row);
	const Binary *binary = names.image->binary;
	bool is_narrow = block->in->disassembly && !binary_machine(binary).is_64_bit;
	if (block->label)
		put_text(out, block->label);
	else
		put_format(out, "%0*" PRIx64 " <%s>:", is_narrow ? 8 : 16, block->address,
			   names.name ? names.symbol->name : names.shown);
	put_row_total(out, table, block->row);
	put_char(out, '\n');
}

void assembly_listing_write(Writer *out, const AssemblyListing *listing)
{
	const struct sheet *sheet = &listing->sheet;
	const struct block *before = NULL;
	for_each_in(const struct block, block, listing->blocks) {
		bool starts_image = !before || before->in != block->in;
		// opannotate repeats the headings, as it runs objdump for each function.
		bool is_headed =
			starts_image || (block->section && !goes_by_address(listing, block->in));
		if (starts_image)
			put_command_block(out, sheet, true);
		if (is_headed)
			put_image_heading(out, sheet, block->in);
		if (block->section && (is_headed || g_strcmp0(block->section, before->section)))
			put_section_heading(out, sheet, block->section);
		if (block->section)
			put_plain_line(out, sheet, "");
		put_label(out, sheet->table, block);
		for_each_in(const struct sheet_line, line, block->lines)
			put_sheet_line(out, sheet, *line);
		before = block;
	}
	if (!before)
		put_command_block(out, sheet, true);
}

// An instruction that ends in "<_ZN1a1fEv+0x1c>" with the name as the user knows it, in the room
// that is left for it. *target gets the symbol if it is named without an offset. The caller frees
// both.
static char *with_plain_target(const Pane *pane, const char *text, char **target)
{
	enum { ADDRESS_WIDTH = 8, LEAST_ROOM = 24 };
	const struct annotation_style *style = pane->sheet->style;
	const char *code = strstr(text, ":\t"), *start = code ? strstr(code, " <") : NULL;
	if (!start || !g_str_has_suffix(start, ">"))
		return g_strdup(text);
	start += strlen(" <");
	const char *end = g_strrstr(start, "+0x") ?: text + strlen(text) - 1;
	g_autofree char *mangled = span_dup(span_between(start, end));
	*target = *end == '>' ? g_strdup(mangled) : NULL;
	g_autofree char *whole = demangle(mangled, style->demangling) ?: g_strdup(mangled);
	g_autofree char *brief = style->short_names ? short_name(whole) : NULL;
	long room = pane_room(pane) - MAX(code - text, ADDRESS_WIDTH) - (start - code) -
		    (long)strlen(end);
	g_autofree char *name = name_fitted(brief ?: whole, MAX(room, LEAST_ROOM));
	return g_strdup_printf("%.*s%s%s", SPAN_ARG(span_between(text, start)), name, end);
}

static void show_block(Pane *pane, const struct block *block)
{
	const struct sheet *sheet = pane->sheet;
	g_autoptr(GArray) lines = array_of(struct pane_line);
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
	unsigned hottest = 0;
	double most = 0;
	for_each_in(const struct sheet_line, line, block->lines) {
		double share =
			line->bucket == NO_ID
				? 0
				: leading_share(sheet->table,
						bucket_samples(sheet->buckets, line->bucket), 0);
		hottest = share > most ? lines->len : hottest;
		most = MAX(most, share);
		char *target = NULL, *text = with_plain_target(pane, line->text, &target);
		g_ptr_array_add(texts, text);
		g_ptr_array_add(texts, target);
		struct pane_line shown = { line->bucket, line->bucket, .text = text,
					   .blame = line->bucket, .target = target };
		g_array_append_val(lines, shown);
	}
	pane_put_function(pane, block->row, NULL);
	if (!lines->len)
		return pane_put_note(pane, "no machine code");
	g_array_index(lines, struct pane_line, hottest).is_hottest = true;
	pane_put_lines(pane, lines);
}

static int compare_positions(const void *a, const void *b, void *table)
{
	return COMPARE(table_position(table, ((const struct block *)a)->row),
		       table_position(table, ((const struct block *)b)->row));
}

void assembly_listing_show(struct listing_text *text, const AssemblyListing *listing)
{
	g_autoptr(GArray) blocks = g_array_copy(listing->blocks);
	g_array_sort_with_data(blocks, compare_positions, (void *)listing->sheet.table);
	if (text->sites)
		g_array_append_vals(text->sites, listing->sites->data, listing->sites->len);
	Pane pane = pane_begin(text, &listing->sheet, 0, false);
	for_each_in(const struct block, block, blocks)
		show_block(&pane, block);
	pane_end(&pane);
}
