// gmon.out, which gprof reads beside one image: a histogram of addresses, and arcs between them.
#include "base/notices.h"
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

// Whether its names come from elsewhere, though a file is at its path. That is then another build.
static bool is_outdated(const struct image *image)
{
	struct stat now;
	const struct stat *own = binary_status(image->binary);
	return !binary_root(image->binary) && *image->path == '/' && !stat(image->path, &now) &&
	       (now.st_dev != own->st_dev || now.st_ino != own->st_ino);
}

// Of the builds at one path, the one that is there now is kept, or else the first that has a file.
static void add_candidate(GPtrArray *images, const struct image *image)
{
	for (unsigned i = 0; i < images->len; i++) {
		const struct image *known = images->pdata[i];
		if (known->path != image->path)
			continue;
		if (known != image && image->binary &&
		    (!known->binary || (is_outdated(known) && !is_outdated(image))))
			images->pdata[i] = (void *)image;
		return;
	}
	g_ptr_array_add(images, (void *)image);
}

// As in opgprof, programs come first, and libraries count only if no program has samples. Where
// that leaves several libraries of one program, the program is taken: a script must not fail
// because no sample happened to hit it. The caller frees the array.
static GPtrArray *candidate_images(const View *view)
{
	const Table *table = view->table;
	g_autoptr(GPtrArray) applications = g_ptr_array_new();
	g_autoptr(GPtrArray) programs = g_ptr_array_new();
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	for_each_in(const row_id, row, table->ordering->all) {
		struct row_names names = table_names(table, *row);
		if (!names.image || !samples_in(table, sums_of(table->totals->self, *row)) ||
		    row_at(table->rows, *row)->excluded)
			continue;
		add_candidate(all, names.image);
		add_candidate(applications, names.application);
		if (names.image->path == names.application->path)
			add_candidate(programs, names.image);
	}
	if (!programs->len && all->len > 1 && applications->len == 1 &&
	    view->scope->query->names_no_image)
		return g_steal_pointer(&applications);
	return programs->len ? g_steal_pointer(&programs) : g_steal_pointer(&all);
}

static bool check_gmon(const View *view, GError **error)
{
	g_autoptr(GPtrArray) images = candidate_images(view);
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

static void warn_of_builds(const View *view, const struct style *style, GPtrArray *notices)
{
	(void)style;
	const Table *table = view->table;
	g_autoptr(GPtrArray) images = candidate_images(view);
	const struct image *image = images->pdata[0];
	double all = 0, left_out = 0;
	for_each_in(const row_id, row, table->ordering->all) {
		const struct image *own = table_names(table, *row).image;
		double samples = (double)samples_in(table, sums_of(table->totals->self, *row));
		all += own && own->path == image->path ? samples : 0;
		left_out += own && own->path == image->path && own != image ? samples : 0;
	}
	if (all <= 0)
		add_notice(notices,
			   WARNING "%s has no samples of its own; name one of its libraries",
			   image->path);
	if (left_out > 0)
		add_notice(notices,
			   WARNING
			   "gmon.out holds one build of %s, and leaves out the %s of its samples "
			   "that are in others",
			   image->path, share_text(left_out, all).text);
	if (is_outdated(image))
		add_notice(notices,
			   WARNING
			   "%s is not the build that was recorded, and gprof would show wrong "
			   "names; give it %s",
			   image->path, image->file);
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

// The samples of a bin, or of an arc.
struct count {
	uint64_t address; // of the bin, or in the caller
	uint64_t callee;  // 0 for a bin
	int64_t samples;
};

static int compare_counts(const void *left, const void *right)
{
	const struct count *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: COMPARE(a->callee, b->callee);
}

// Sorts by address. The file has coarser addresses than the view, and no applications, so counts
// that it cannot tell apart become one.
static GArray *sort_counts(GArray *counts)
{
	g_array_sort(counts, compare_counts);
	struct count *all = (struct count *)counts->data;
	unsigned kept = 0;
	for_each_in(const struct count, count, counts) {
		if (kept && !compare_counts(&all[kept - 1], count))
			all[kept - 1].samples = add_counts(all[kept - 1].samples, count->samples);
		else
			all[kept++] = *count;
	}
	return g_array_set_size(counts, kept);
}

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

// The bins that have samples, by address.
static GArray *gather_bins(const struct gmon *gmon, const View *view)
{
	const Table *parts = view->details->parts;
	GArray *hits = array_of(struct count);
	for_each_in(const row_id, row, table_shown(view->table)) {
		struct row_names names = table_names(view->table, *row);
		for (uint32_t i = 0;
		     names.image == gmon->image && i < breakdown_count(view->details, *row); i++) {
			row_id part = breakdown_part(view->details, *row, i);
			uint64_t address =
				code_address(gmon->profile, row_at(parts->rows, part)->location);
			struct count hit = { bin_of(gmon, address, names.address), 0,
					     samples_in(parts,
							sums_of(parts->totals->self, part)) };
			if (hit.samples > 0)
				g_array_append_val(hits, hit);
		}
	}
	return sort_counts(hits);
}

// Takes as many samples out of each bin as 16 bits hold.
static void put_histogram(const struct gmon *gmon, struct count *first, const struct count *last)
{
	static const char dimension[15] = "samples";
	put_char(gmon->out, TAG_HISTOGRAM);
	put_address(gmon, first->address);
	put_address(gmon, last->address + BIN_SIZE);
	put_word(gmon, (last->address - first->address) / BIN_SIZE + 1, sizeof(uint32_t));
	put_word(gmon, 1, sizeof(uint32_t)); // the rate, by which gprof divides
	put_bytes(gmon->out, dimension, sizeof dimension);
	put_char(gmon->out, '1'); // the dimension's abbreviation
	for (struct count *bin = first; bin <= last; bin++) {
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
	struct count *first = (struct count *)bins->data, *end = first + bins->len;
	for (struct count *last; first < end; first = last + 1) {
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

// Where an arc ends: at an address if the input tells it, or else at a function. NO_ID if that has
// no name, or is in another image, whose addresses would be taken for this one's.
static location_id end_in(const struct gmon *gmon, const Rows *rows, row_id id)
{
	const struct row *row = row_at(rows, id);
	struct row_names names = row_names(rows, id);
	if (names.image != gmon->image)
		return NO_ID;
	if (rows->keys.grain == GRAIN_ADDRESS && row->key.place != ANYWHERE)
		return row->location;
	return names.name ? names.symbol->location : NO_ID;
}

static void put_arcs(const struct gmon *gmon, const CallGraph *graph)
{
	g_autoptr(GArray) counts = array_of(struct count);
	for (uint32_t id = 0; id < arcs_count(graph->arcs); id++) {
		const row_id *ends = arc_at(graph->arcs, id)->ends;
		location_id caller = end_in(gmon, graph->table->rows, ends[CALLERS]);
		location_id callee = end_in(gmon, graph->table->rows, ends[CALLEES]);
		int64_t samples = samples_in(graph->table, sums_of(graph->arcs->sums, id));
		if (caller == NO_ID || callee == NO_ID || samples <= 0)
			continue;
		struct count count = { code_address(gmon->profile, caller),
				       code_address(gmon->profile, callee), samples };
		g_array_append_val(counts, count);
	}
	sort_counts(counts);
	for_each_in(const struct count, arc, counts) {
		put_char(gmon->out, TAG_ARC);
		put_address(gmon, arc->address);
		put_address(gmon, arc->callee);
		put_word(gmon, (uint64_t)MIN(arc->samples, UINT32_MAX), sizeof(uint32_t));
	}
}

static void write_gmon(Writer *out, const View *view, const struct style *style)
{
	enum { SPARE_BYTES = 12 };
	(void)style;
	g_autoptr(GPtrArray) images = candidate_images(view);
	const struct image *image = images->pdata[0];
	struct gmon gmon = { out, view->scope->profile, image, binary_machine(image->binary) };
	put_text(out, "gmon");
	put_word(&gmon, GMON_VERSION, sizeof(uint32_t));
	put_repeated(out, 0, SPARE_BYTES);
	g_autoptr(GArray) bins = gather_bins(&gmon, view);
	put_histograms(&gmon, bins);
	put_arcs(&gmon, view->graph);
}

const struct format gmon_format = {
	.name = "gmon",
	.file_names = "gmon.out *.gmon",
	.lacks = OF_LISTS | OTHER_KEYS | INLINED | CHILDREN | LINES | CALL_SITES | ABSOLUTE |
		 BASELINE | BRACES | OFF_CPU,
	.parts = PART_SYMBOLS | PART_ADDRESSES | PART_CHILDREN | PART_ARCS_WITHOUT_STACKS |
		 PART_ONE_CLASS,
	.binary = true,
	.check = check_gmon,
	.warn = warn_of_builds,
	.write = write_gmon,
};
