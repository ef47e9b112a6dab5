// Source files with the samples of each line.
#include "base/notices.h"
#include "sheet.h"
#include "troubles.h"

// A line that has samples, or on which functions start.
struct line {
	uint64_t key; // its number
	bucket_id bucket;
	GArray *rows;          // the functions that start there, or NULL
	bucket_id rows_bucket; // all of their code
};

struct file {
	const char *name;
	char *path;     // see struct listed_source
	Binary *binary; // the first that names it; may be NULL
	bucket_id bucket;
	Catalog *lines;
	SourceFile *text; // NULL if it is not listed, or cannot be read
};

struct SourceListing {
	struct sheet sheet;
	GHashTable *by_path; // owns the files
	Interner *by_name;   // struct spelling -> struct file *
	GStringChunk *names;
	GPtrArray *listed;
};

// Two images may mean different files by one name, and the same file by two.
struct spelling {
	const Binary *binary;
	const char *name; // equal names are equal pointers
};

static void file_free(void *data)
{
	struct file *file = data;
	for (uint32_t i = 0; i < file->lines->count; i++)
		g_clear_pointer(&((struct line *)catalog_at(file->lines, i))->rows, g_array_unref);
	catalog_free(file->lines);
	g_clear_pointer(&file->text, source_file_free);
	g_free(file->path);
	g_free(file);
}

static struct file *file_named(SourceListing *listing, Binary *binary, const char *name)
{
	struct spelling spelling = { binary, name };
	struct file **known = interner_put(listing->by_name, &spelling, sizeof spelling);
	if (*known)
		return *known;
	g_autofree char *path = source_file_path(binary, name, &listing->sheet.style->places);
	*known = g_hash_table_lookup(listing->by_path, path);
	if (!*known) {
		*known = g_new(struct file, 1);
		**known = (struct file){ .name = name,
					 .path = g_steal_pointer(&path),
					 .binary = binary,
					 .bucket = buckets_add(listing->sheet.buckets),
					 .lines = catalog_of(struct line) };
		g_hash_table_insert(listing->by_path, (*known)->path, *known);
	}
	return *known;
}

static struct line *line_in(SourceListing *listing, struct file *file, uint64_t number)
{
	uint32_t next = file->lines->count, id = catalog_add(file->lines, &number);
	struct line *line = catalog_at(file->lines, id);
	if (id == next)
		line->bucket = buckets_add(listing->sheet.buckets);
	return line;
}

static void link_line(SourceListing *listing, location_id id, Binary *binary, struct source_line at,
		      bool own)
{
	struct file *file = file_named(listing, binary, at.file);
	buckets_put(listing->sheet.buckets, id, file->bucket, own);
	buckets_put(listing->sheet.buckets, id, line_in(listing, file, at.number)->bucket, own);
}

// A call costs the same whether or not the compiler inlined it.
static void link_inlined_calls(SourceListing *listing, location_id id, Binary *binary)
{
	g_autoptr(GArray) calls = array_of(struct inlined_call);
	binary_inlined_at(
		binary, profile_location(listing->sheet.table->scope->profile, id)->address, calls);
	for_each_in(const struct inlined_call, call, calls) {
		if (!call->site.file)
			continue;
		g_autofree char *escaped = span_escape_unprintable(span_of(call->site.file));
		const char *name =
			g_string_chunk_insert_const(listing->names, escaped ?: call->site.file);
		link_line(listing, id, binary, (struct source_line){ name, call->site.number },
			  false);
	}
}

// Returns, by row, the bucket of all functions that start on the same line. The caller frees it.
static bucket_id *add_functions(SourceListing *listing)
{
	const Table *table = listing->sheet.table;
	bucket_id *buckets = ids_new(rows_count(table->rows));
	for_each_in(const row_id, row, table_shown(table)) {
		struct row_names names = table_names(table, *row);
		if (!names.line.file)
			continue;
		struct file *file = file_named(listing, names.image->binary, names.line.file);
		struct line *line = line_in(listing, file, names.line.number);
		if (!line->rows) {
			line->rows = array_of(row_id);
			line->rows_bucket = buckets_add(listing->sheet.buckets);
		}
		g_array_append_val(line->rows, *row);
		buckets[*row] = line->rows_bucket;
	}
	return buckets;
}

// Returns the bucket of the code that has no file.
static bucket_id add_locations(SourceListing *listing, bucket_id with_lines)
{
	const Table *table = listing->sheet.table;
	const Profile *profile = table->scope->profile;
	Buckets *buckets = listing->sheet.buckets;
	g_autofree bucket_id *functions = add_functions(listing);
	bucket_id without_lines = buckets_add(buckets);
	for (location_id id = 0; id < profile->locations->count; id++) {
		row_id row = shown_row_at(table, id);
		if (row == NO_ID)
			continue;
		const struct location *location = profile_location(profile, id);
		Binary *binary =
			profile_image(profile, location_symbol(profile, id)->image)->binary;
		if (functions[row] != NO_ID)
			buckets_put(buckets, id, functions[row], true);
		buckets_put(buckets, id, location->file ? with_lines : without_lines, true);
		if (location->file)
			link_line(listing, id, binary,
				  (struct source_line){ location->file, location->line }, true);
		const struct query *query = table->scope->query;
		if (location->file && binary && query->children && !query->inlines)
			link_inlined_calls(listing, id, binary);
	}
	return without_lines;
}

static bool is_wanted(const struct sheet *sheet, const struct file *file)
{
	return takes_file(sheet->style, file->path) &&
	       largest_share(sheet, bucket_samples(sheet->buckets, file->bucket)) >=
		       sheet->style->threshold / 100;
}

static int compare_files(const void *left, const void *right, void *data)
{
	const struct sheet *sheet = data;
	const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;
	double x = leading_share(sheet->table, bucket_samples(sheet->buckets, a->bucket), 0);
	double y = leading_share(sheet->table, bucket_samples(sheet->buckets, b->bucket), 0);
	return COMPARE(y, x) ?: strcmp(a->name, b->name) ?: strcmp(a->path, b->path);
}

// Returns whether any file has samples, listed or not.
static bool choose_files(SourceListing *listing)
{
	bool any = false;
	GHashTableIter files;
	g_hash_table_iter_init(&files, listing->by_path);
	for (struct file *file; g_hash_table_iter_next(&files, NULL, (void **)&file);) {
		bool sampled = is_sampled(&listing->sheet, file->bucket);
		any |= sampled;
		if (sampled && is_wanted(&listing->sheet, file))
			g_ptr_array_add(listing->listed, file);
	}
	g_ptr_array_sort_with_data(listing->listed, compare_files, &listing->sheet);
	return any;
}

static void read_texts(SourceListing *listing, GPtrArray *notices)
{
	const struct sheet *sheet = &listing->sheet;
	struct troubles troubles = { .with_children = sheet->table->scope->query->children };
	for_each_pointer(struct file, file, listing->listed) {
		bool is_withheld;
		file->text = source_file_open(file->binary, file->name, &sheet->style->places,
					      &is_withheld);
		uint64_t last = 0;
		for (uint32_t id = 0; id < file->lines->count; id++)
			last = MAX(last, ((const struct line *)catalog_at(file->lines, id))->key);
		troubles_check_source(&troubles, file->text, is_withheld, file->name, last,
				      leading_share(sheet->table,
						    bucket_samples(sheet->buckets, file->bucket),
						    0));
	}
	troubles_tell(&troubles, notices);
}

SourceListing *source_listing_new(const Table *table, const struct annotation_style *style,
				  GPtrArray *notices, GError **error)
{
	g_autoptr(SourceListing) listing = g_new(SourceListing, 1);
	*listing = (SourceListing){
		.sheet = { table, style, buckets_new(table) },
		.by_path = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, file_free),
		.by_name = interner_new(sizeof(struct file *)),
		.names = g_string_chunk_new(1 << 12),
		.listed = g_ptr_array_new(),
	};
	bucket_id with_lines = buckets_add(listing->sheet.buckets);
	bucket_id without_lines = add_locations(listing, with_lines);
	buckets_finish(listing->sheet.buckets);
	if (!choose_files(listing))
		return fail_null(error, NO_SOURCE_LINES, how_to_get_lines_of_rows(table));
	read_texts(listing, notices);
	double unlisted = own_share(table, bucket_samples(listing->sheet.buckets, without_lines));
	// With children, a sample is listed at the line of any of its callers.
	double listed = leading_share(table, bucket_samples(listing->sheet.buckets, with_lines), 0);
	unlisted = MIN(unlisted, 1 - listed);
	if (unlisted >= WORTH_TELLING)
		add_notice(notices,
			   NOTE
			   "%.2f%% of the samples are in code without source lines; --assembly "
			   "shows that code",
			   100 * unlisted);
	if (!listing->listed->len)
		add_notice(notices,
			   NOTE "--threshold, --include-file and --exclude-file leave no file");
	return g_steal_pointer(&listing);
}

void source_listing_free(SourceListing *listing)
{
	buckets_free(listing->sheet.buckets);
	g_hash_table_unref(listing->by_path);
	interner_free(listing->by_name);
	g_string_chunk_free(listing->names);
	g_ptr_array_unref(listing->listed);
	g_free(listing);
}

unsigned source_listing_count(const SourceListing *listing)
{
	return listing->listed->len;
}

struct listed_source source_listing_file(const SourceListing *listing, unsigned index)
{
	const struct file *file = listing->listed->pdata[index];
	return (struct listed_source){ file->name, file->text ? file->text->found : NULL,
				       file->path };
}

static int compare_row_addresses(const void *left, const void *right, void *table)
{
	row_id a = *(const row_id *)left, b = *(const row_id *)right;
	uint64_t x = table_names(table, a).address, y = table_names(table, b).address;
	return COMPARE(x, y) ?: COMPARE(table_position(table, a), table_position(table, b));
}

// The totals of the functions that start on a line, or NULL if none does. The caller frees it.
static char *remark_on(const struct sheet *sheet, const struct line *line)
{
	if (!line->rows)
		return NULL;
	g_autoptr(Writer) out = writer_new(-1);
	if (line->rows->len == 1) {
		put_row_total(out, sheet->table, g_array_index(line->rows, row_id, 0));
		return g_strndup(out->data, out->used);
	}
	g_autoptr(GArray) rows = g_array_copy(line->rows);
	g_array_sort_with_data(rows, compare_row_addresses, (void *)sheet->table);
	put_text(out, " /* ");
	for_each_in(const row_id, row, rows) {
		put_format(out, "%s ", table_names(sheet->table, *row).shown);
		put_cells(out, sheet->table, row_samples(sheet->table, *row));
		put_text(out, ", ");
	}
	put_text(out, "total: ");
	put_cells(out, sheet->table, bucket_samples(sheet->buckets, line->rows_bucket));
	put_text(out, " */");
	return g_strndup(out->data, out->used);
}

static const struct line *find_line(const struct file *file, uint64_t number)
{
	uint32_t id = catalog_find(file->lines, &number);
	return id == NO_ID ? NULL : catalog_at(file->lines, id);
}

static void put_known_text(Writer *out, const struct sheet *sheet, const struct file *file)
{
	for (unsigned number = 1; number <= file->text->lines->len; number++) {
		const struct line *line = find_line(file, number);
		g_autofree char *remark = line ? remark_on(sheet, line) : NULL;
		put_sheet_line(out, sheet,
			       (struct sheet_line){ line ? line->bucket : NO_ID,
						    file->text->lines->pdata[number - 1], remark });
	}
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE((*(const struct line *const *)a)->key,
		       (*(const struct line *const *)b)->key);
}

// Lines whose text is not known go by their numbers. Of a file that it cannot read, opannotate
// gives only the totals of the functions.
static void put_unknown_text(Writer *out, const struct sheet *sheet, const struct file *file)
{
	g_autofree const struct line **lines = g_new(const struct line *, file->lines->count + 1);
	for (uint32_t id = 0; id < file->lines->count; id++)
		lines[id] = catalog_at(file->lines, id);
	qsort(lines, file->lines->count, sizeof(void *), compare_numbers);
	for (uint32_t i = 0; i < file->lines->count; i++) {
		const struct line *line = lines[i];
		if (file->text && line->key <= file->text->lines->len)
			continue;
		if (!file->text && (sheet->style->as_opannotate || !line->key)) {
			for (unsigned n = 0; line->rows && n < line->rows->len; n++) {
				put_row_total(out, sheet->table,
					      g_array_index(line->rows, row_id, n));
				put_char(out, '\n');
			}
			continue;
		}
		g_autofree char *remark = remark_on(sheet, line);
		g_autofree char *text =
			g_strdup_printf("<line %" PRIu64 "%s>", line->key,
					file->text ? ", past the end of the file" : "");
		if (remark || is_sampled(sheet, line->bucket))
			put_sheet_line(out, sheet,
				       (struct sheet_line){ line->bucket, text, remark });
	}
}

static void put_file_text(Writer *out, const struct sheet *sheet, const struct file *file)
{
	if (file->text)
		put_known_text(out, sheet, file);
	put_unknown_text(out, sheet, file);
}

static void put_file_block(Writer *out, const struct sheet *sheet, const struct file *file)
{
	put_format(out, "/* \n * Total samples for file : \"%s\"\n * \n * ", file->name);
	put_cells(out, sheet->table, bucket_samples(sheet->buckets, file->bucket));
	put_text(out, "\n */\n\n");
	const struct line *zero = find_line(file, 0);
	if (!zero || !is_sampled(sheet, zero->bucket))
		return put_char(out, '\n');
	put_text(out, "<credited to line zero> ");
	put_sheet_line(out, sheet, (struct sheet_line){ zero->bucket, "", NULL });
}

void source_listing_write(Writer *out, const SourceListing *listing)
{
	put_command_block(out, &listing->sheet, false);
	for (unsigned i = 0; i < listing->listed->len; i++) {
		put_file_block(out, &listing->sheet, listing->listed->pdata[i]);
		put_file_text(out, &listing->sheet, listing->listed->pdata[i]);
	}
}

void source_listing_write_file(Writer *out, const SourceListing *listing, unsigned index)
{
	put_file_text(out, &listing->sheet, listing->listed->pdata[index]);
	put_file_block(out, &listing->sheet, listing->listed->pdata[index]);
	put_command_block(out, &listing->sheet, false);
}
