// gmon.out, which gprof reads beside one image: a histogram of addresses, and arcs between them.
#include "common/addresses.h"
#include "common/labels.h"
#include "symbols/binary.h"

enum {
	GMON_VERSION = 1,
	TAG_HISTOGRAM = 0,
	TAG_ARC = 1,
	// gprof counts addresses in units of two bytes. Wider bins would straddle functions.
	BIN_SIZE = 2,
	// Bins that are further apart than this many bytes go into histograms of their own.
	WIDEST_GAP = 1 << 20,
	MOST_NAMED = 5,
};

struct gmon {
	Writer *out;
	const Profile *profile;
	const struct image *image;
	struct elf_machine machine;
};

static int64_t samples_in(const Table *table, struct amounts amounts)
{
	return table_measure(table, amounts, 0).now.samples;
}

// As in opgprof, programs come first, and libraries count only if no program has samples. The
// caller frees the array.
static GPtrArray *candidate_images(const Table *table)
{
	g_autoptr(GPtrArray) programs = g_ptr_array_new();
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	for_each_in(const row_id, row, table->ordering->all) {
		struct row_names names = table_names(table, *row);
		if (!names.image || !samples_in(table, sums_of(table->totals->self, *row)) ||
		    row_at(table->rows, *row)->excluded)
			continue;
		if (!g_ptr_array_find(all, names.image, NULL))
			g_ptr_array_add(all, (void *)names.image);
		if (names.image->path == names.application->path &&
		    !g_ptr_array_find(programs, names.image, NULL))
			g_ptr_array_add(programs, (void *)names.image);
	}
	return programs->len ? g_steal_pointer(&programs) : g_steal_pointer(&all);
}

static bool check_gmon(const View *view, GError **error)
{
	g_autoptr(GPtrArray) images = candidate_images(view->table);
	if (!images->len)
		return fail(error, "gmon.out needs an image with samples");
	g_autoptr(GString) names = g_string_new(NULL);
	for (unsigned i = 0; i < MIN(images->len, MOST_NAMED); i++)
		g_string_append_printf(names, "%s%s", i ? ", " : "",
				       ((const struct image *)images->pdata[i])->path);
	if (images->len > 1)
		return fail(error,
			    "gmon.out holds one image, but %u have samples; name one, such as %s",
			    images->len, names->str);
	const struct image *image = images->pdata[0];
	if (!image->binary || !binary_file(image->binary))
		return fail(error,
			    "gmon.out needs the file of %s; point --image-path or --root at it",
			    image->path);
	return table_total(view->table, 0).now.samples <= INT32_MAX ||
	       fail(error, "gprof cannot count more than %d samples", INT32_MAX);
}

// gprof reads numbers in the byte order of the image.
static void put_word(const struct gmon *gmon, uint64_t value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		put_char(gmon->out,
			 (char)(value >> 8 * (gmon->machine.big_endian ? size - 1 - i : i)));
}

static void put_address(const struct gmon *gmon, uint64_t address)
{
	put_word(gmon, address, gmon->machine.is_64_bit ? sizeof(uint64_t) : sizeof(uint32_t));
}

struct bin {
	uint64_t address;
	int64_t samples;
};

// A function that starts at an odd address shares a bin with the one before, and gprof gives it
// the whole bin. So the earlier function's last byte counts in the bin before.
static uint64_t bin_of(const struct gmon *gmon, uint64_t address, uint64_t function)
{
	const Binary *binary = gmon->image->binary;
	uint64_t bin = address - address % BIN_SIZE;
	uint32_t next = binary_find_symbol(binary, address + 1, EXTENT_TO_NEXT);
	bool is_shared = address == bin && next != NO_ID &&
			 binary_symbol(binary, next)->address == address + 1;
	return is_shared && address > function ? bin - BIN_SIZE : bin;
}

static int compare_bins(const void *a, const void *b)
{
	return COMPARE(((const struct bin *)a)->address, ((const struct bin *)b)->address);
}

// The bins that have samples, by address.
static GArray *gather_bins(const struct gmon *gmon, const View *view)
{
	const Table *parts = view->details->parts;
	g_autoptr(GArray) hits = array_of(struct bin);
	for_each_in(const row_id, row, table_shown(view->table)) {
		struct row_names names = table_names(view->table, *row);
		for (uint32_t i = 0;
		     names.image == gmon->image && i < breakdown_count(view->details, *row); i++) {
			row_id part = breakdown_part(view->details, *row, i);
			uint64_t address =
				code_address(gmon->profile, row_at(parts->rows, part)->location);
			struct bin hit = { bin_of(gmon, address, names.address),
					   samples_in(parts, sums_of(parts->totals->self, part)) };
			if (hit.samples > 0)
				g_array_append_val(hits, hit);
		}
	}
	g_array_sort(hits, compare_bins);
	GArray *bins = array_of(struct bin);
	for_each_in(const struct bin, hit, hits) {
		struct bin *last =
			bins->len ? &g_array_index(bins, struct bin, bins->len - 1) : NULL;
		if (last && last->address == hit->address)
			last->samples += hit->samples;
		else
			g_array_append_val(bins, *hit);
	}
	return bins;
}

// Takes as many samples out of each bin as 16 bits hold.
static void put_histogram(const struct gmon *gmon, struct bin *first, const struct bin *last)
{
	static const char dimension[15] = "samples";
	put_char(gmon->out, TAG_HISTOGRAM);
	put_address(gmon, first->address);
	put_address(gmon, last->address + BIN_SIZE);
	put_word(gmon, (last->address - first->address) / BIN_SIZE + 1, sizeof(uint32_t));
	put_word(gmon, 1, sizeof(uint32_t)); // the rate, by which gprof divides
	put_bytes(gmon->out, dimension, sizeof dimension);
	put_char(gmon->out, '1'); // the dimension's abbreviation
	for (struct bin *bin = first; bin <= last; bin++) {
		int64_t samples = MIN(bin->samples, UINT16_MAX);
		if (bin > first)
			put_repeated(gmon->out, 0,
				     ((bin->address - bin[-1].address) / BIN_SIZE - 1) *
					     sizeof(uint16_t));
		put_word(gmon, (uint64_t)samples, sizeof(uint16_t));
		bin->samples -= samples;
	}
}

// gprof adds up histograms of the same range. So a bin that overflows is a histogram alone, which
// is repeated.
static void put_histograms(const struct gmon *gmon, GArray *bins)
{
	// gprof wants a histogram even where a threshold has left no samples.
	if (!bins->len)
		g_array_set_size(bins, 1);
	struct bin *first = (struct bin *)bins->data, *end = first + bins->len;
	for (struct bin *last; first < end; first = last + 1) {
		for (last = first; last + 1 < end; last++) {
			if (MAX(last->samples, last[1].samples) > UINT16_MAX ||
			    last[1].address - last->address > WIDEST_GAP)
				break;
		}
		do
			put_histogram(gmon, first, last);
		while (first->samples);
	}
}

struct gmon_arc {
	struct {
		uint64_t caller, callee;
	} key;
	int64_t samples;
};

// Arcs to and from other images are left out, as their addresses would be taken for this one's.
static void add_arc(const struct gmon *gmon, Catalog *arcs, location_id caller, location_id callee,
		    int64_t samples)
{
	const Profile *profile = gmon->profile;
	if (samples <= 0 ||
	    profile_image(profile, location_symbol(profile, caller)->image) != gmon->image ||
	    profile_image(profile, location_symbol(profile, callee)->image) != gmon->image)
		return;
	struct gmon_arc arc = { .key = { code_address(profile, caller),
					 code_address(profile, callee) } };
	struct gmon_arc *sum = catalog_put(arcs, &arc.key);
	sum->samples = add_counts(sum->samples, samples);
}

// A session's arcs keep their addresses. An arc of whole stacks counts once in a sample, wherever
// its function makes the call, and so goes from function to function.
static void gather_arcs(const struct gmon *gmon, const View *view, Catalog *arcs)
{
	const Scope *scope = view->scope;
	if (profile_holds(gmon->profile, HOLDS_STACKS) || gmon->profile->pasted) {
		const Arcs *calls = view->graph->arcs;
		for (uint32_t id = 0; id < arcs_count(calls); id++) {
			const row_id *ends = arc_at(calls, id)->ends;
			if (table_names(view->table, ends[CALLERS]).name &&
			    table_names(view->table, ends[CALLEES]).name)
				add_arc(gmon, arcs,
					table_names(view->table, ends[CALLERS]).symbol->location,
					table_names(view->table, ends[CALLEES]).symbol->location,
					samples_in(view->table, sums_of(calls->sums, id)));
		}
		return;
	}
	for (uint32_t id = 0; id < scope_records(scope)->count; id++) {
		struct record record = records_get(scope_records(scope), id);
		if (record.head.kind == RECORD_ARC &&
		    scope_series(scope, record.head.context) ==
			    scope_side(scope, 0, SIDE_MAIN)->first_series)
			add_arc(gmon, arcs, record.frames[1], record.frames[0],
				record.amount.samples);
	}
}

static int compare_arcs(const void *left, const void *right)
{
	const struct gmon_arc *a = left, *b = right;
	return COMPARE(a->key.caller, b->key.caller) ?: COMPARE(a->key.callee, b->key.callee);
}

static void put_arcs(const struct gmon *gmon, const View *view)
{
	g_autoptr(Catalog) arcs = catalog_of(struct gmon_arc);
	gather_arcs(gmon, view, arcs);
	// The order in which arcs are found depends on how threads shared the work.
	g_autoptr(GArray) sorted = array_of(struct gmon_arc);
	for (uint32_t id = 0; id < arcs->count; id++)
		g_array_append_vals(sorted, catalog_at(arcs, id), 1);
	g_array_sort(sorted, compare_arcs);
	for_each_in(const struct gmon_arc, arc, sorted) {
		put_char(gmon->out, TAG_ARC);
		put_address(gmon, arc->key.caller);
		put_address(gmon, arc->key.callee);
		put_word(gmon, (uint64_t)MIN(arc->samples, UINT32_MAX), sizeof(uint32_t));
	}
}

static void write_gmon(Writer *out, const View *view, const struct style *style)
{
	enum { SPARE_BYTES = 12 };
	(void)style;
	g_autoptr(GPtrArray) images = candidate_images(view->table);
	const struct image *image = images->pdata[0];
	struct gmon gmon = { out, view->scope->profile, image, binary_machine(image->binary) };
	put_text(out, "gmon");
	put_word(&gmon, GMON_VERSION, sizeof(uint32_t));
	put_repeated(out, 0, SPARE_BYTES);
	g_autoptr(GArray) bins = gather_bins(&gmon, view);
	put_histograms(&gmon, bins);
	put_arcs(&gmon, view);
}

static void adjust_for_gmon(struct query *query, const struct style *style, GPtrArray *notices)
{
	(void)style;
	(void)notices;
	query->view = VIEW_ROWS;
	query->details = query->graph_if_arcs = query->sums_children = true;
	// Which image is the program is told by the applications.
	query->merge_libraries = false;
}

const struct format gmon_format = {
	.name = "gmon",
	.file_names = "gmon.out *.gmon",
	.refused = LIST_OPTIONS " --by --inline --children --debug-info --call-sites --absolute "
				"--baseline --off-cpu {",
	.content = CONTENT_SYMBOLS,
	.one_class = true,
	.binary = true,
	.adjust = adjust_for_gmon,
	.check = check_gmon,
	.write = write_gmon,
};
