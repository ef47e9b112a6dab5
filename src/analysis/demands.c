#include "demands.h"

#include "base/notices.h"
#include "model/names.h"
#include "model/pasted.h"
#include "scan.h"

#define FOR_STACKS "`opreport-like record` or `perf record -g`"
#define HOW_TO_RECORD_CALLS                                                                        \
	"record with `opreport-like record`, `operf --callgraph` or `perf record -g`"

static const char *contents(unsigned holds)
{
	return holds & HOLDS_BRANCHES  ? "branch records"
	       : holds & HOLDS_ARCS    ? "samples and call graph arcs"
	       : holds & HOLDS_STACKS  ? "samples with call stacks"
	       : holds & HOLDS_SYMBOLS ? "samples without callers"
				       : "an image summary";
}

// Fails if a side lacks `needed` or has `unwanted`, saying what each side holds.
static bool require(const Profile *profile, const struct query *query, unsigned needed,
		    unsigned unwanted, const char *want, const char *advice, GError **error)
{
	const unsigned *holds = profile->holds;
	bool compares = query->comparison != COMPARE_NONE, satisfied = true;
	for (enum side side = 0; side < (compares ? SIDES : 1); side++)
		satisfied &= (holds[side] & needed) == needed && !(holds[side] & unwanted);
	if (satisfied)
		return true;
	if (!compares)
		return fail(error, "%s, but the input holds %s; %s", want,
			    contents(holds[SIDE_MAIN]), advice);
	return fail(error, "%s, but the baseline holds %s and the new profile %s; %s", want,
		    contents(holds[SIDE_BASELINE]), contents(holds[SIDE_MAIN]), advice);
}

static bool names_places(const Profile *profile)
{
	for (symbol_id id = 0; id < profile->symbols->count; id++) {
		const char *path = profile_image(profile, profile_symbol(profile, id)->image)->path;
		if (strcmp(path, UNKNOWN_IMAGE) != 0 && strcmp(path, OTHER_CODE_NAME) != 0)
			return true;
	}
	return profile_has_lines(profile);
}

bool check_holdings(const Profile *profile, const struct query *query, GError **error)
{
	enum grain grain = query->keys.grain;
	bool lists_symbols = query->view != VIEW_SUMMARY && !(query->parts & PARTS_OF_ROWS) &&
			     grain != GRAIN_IMAGE && grain != GRAIN_NONE;
	bool needs_lines = grain == GRAIN_LINE || query->call_sites ||
			   (grain == GRAIN_FILE && !profile_has_lines(profile));
	const struct {
		bool asked;
		unsigned needed, unwanted;
		const char *want, *advice;
	} demands[] = {
		{ query_shows_branches(query), HOLDS_BRANCHES, 0, "this view needs branch records",
		  "record with `perf record -b`" },
		{ query->view == VIEW_BASIC_BLOCKS, HOLDS_BASIC_BLOCKS, 0,
		  "--blocks needs every kind of branch", "record with `perf record -j any`" },
		{ lists_symbols, HOLDS_SYMBOLS, 0, "this view needs symbols",
		  "use a report made with `opreport --symbols` or `perf report --sort symbol`" },
		{ query->details, HOLDS_SAMPLE_ADDRESSES, 0,
		  "--details needs the address of each sample",
		  "use the recording itself, or a report made with `opreport --details`" },
		{ needs_lines, HOLDS_SAMPLE_LINES, 0,
		  "source lines need the address of each sample",
		  "use the recording itself, or a report or pprof file made from it with -dg or "
		  "--by=line" },
		{ query->shows_addresses, HOLDS_SYMBOL_ADDRESSES, 0,
		  "--show-address needs addresses",
		  "use the recording itself, or a report made with `opreport -w`" },
		{ query->tree != TREE_NONE || query->view == VIEW_TOP_DOWN, HOLDS_STACKS,
		  HOLDS_ARCS, "--tree needs whole stacks", "record with " FOR_STACKS },
		{ query->parts & PART_STACKS, 0, HOLDS_ARCS, "this format needs whole stacks",
		  "use --format=html, dot or callgrind, or record with " FOR_STACKS },
		{ query_has_patterns(query), 0, HOLDS_ARCS,
		  "--focus, --ignore and --hide need whole stacks",
		  "use -i or -e, or record with " FOR_STACKS },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(demands); i++) {
		if (demands[i].asked &&
		    !require(profile, query, demands[i].needed, demands[i].unwanted,
			     demands[i].want, demands[i].advice, error))
			return false;
	}
	if (query_names_files(query) && !profile_has_lines(profile))
		return fail(error,
			    "file: needs source lines, which the input does not have; use the "
			    "recording of a program that was built with -g");
	if (query->my_code && !names_places(profile))
		return fail(error, "--my-code needs images or source files, but the input has only "
				   "the names of functions; use --hide, or the recording itself");
	// What a paste states about children and calls is a sum, from which no sample can be taken.
	return !query_filters_stacks(query) || !profile->pasted ||
	       !profile->pasted->statements->len ||
	       fail(error,
		    "%s every stack, but the pasted report shows only sums; use -i or -e, or the "
		    "recording itself",
		    query->my_code ? "--my-code needs" : "--focus, --ignore and --hide need");
}

static void tell_missing_calls(const Scope *scope, enum side side, const char *name,
			       GPtrArray *notices)
{
	const struct query *query = scope->query;
	if (scope->profile->holds[side] & (HOLDS_ARCS | HOLDS_STACKS))
		return;
	if (query->parts & PART_PAGE_DATA)
		add_notice(notices, NOTE "%s has no callers; " HOW_TO_RECORD_CALLS, name);
	else if (query->view == VIEW_CALLGRAPH)
		add_notice(notices,
			   NOTE "%s has no call graph arcs, so each block has only its [self] "
				"line; " HOW_TO_RECORD_CALLS,
			   name);
	else if (query->ranks_by_children && !pasted_layout(scope->profile, side).children_column)
		add_notice(
			notices,
			NOTE
			"%s has no callers, so children are only own samples; " HOW_TO_RECORD_CALLS,
			name);
}

// The share of a side's samples that are a lone frame, in a function where no deeper stack starts.
static double share_without_callers(const Profile *profile, enum side side)
{
	g_autofree bool *starts_stacks = g_new0(bool, profile->symbols->count + 1);
	g_autofree double *lone = g_new0(double, profile->symbols->count + 1);
	double all = 0, without = 0;
	for (uint32_t id = 0; id < profile->records->count; id++) {
		struct record record = records_get(profile->records, id);
		if (record.head.kind != RECORD_STACK || !record.depth ||
		    context_side(profile, record.head.context) != side)
			continue;
		symbol_id outermost =
			profile_location(profile, record.frames[record.depth - 1])->symbol;
		double amount = (double)record.amount.samples ?: record.amount.weight;
		all += amount;
		starts_stacks[outermost] |= record.depth > 1;
		lone[outermost] += record.depth == 1 ? amount : 0;
	}
	for (symbol_id id = 0; id < profile->symbols->count; id++)
		without += starts_stacks[id] ? 0 : lone[id];
	return all > 0 ? without / all : 0;
}

static bool has_run_without_stacks(const Profile *profile, enum side side)
{
	for_each_in(const struct run, run, profile->runs) {
		if (run->side == side && run->holds && !(run->holds & HOLDS_STACKS))
			return true;
	}
	return false;
}

// One input with stacks makes a whole side hold stacks, though the others may have none.
static void tell_mixed_stacks(const Scope *scope, enum side side, const char *name,
			      GPtrArray *notices)
{
	const Profile *profile = scope->profile;
	if (!query_shows_calls(scope->query) || !has_run_without_stacks(profile, side) ||
	    (profile->holds[side] & (HOLDS_STACKS | HOLDS_ARCS)) != HOLDS_STACKS ||
	    pasted_layout(profile, side).children_column)
		return;
	double share = share_without_callers(profile, side);
	if (share >= WORTH_TELLING)
		add_notice(notices,
			   NOTE "%.2f%% of %s's samples have no stack, so the totals of their "
				"callers are too low; record every input with " FOR_STACKS,
			   100 * share, name);
}

// Without a column for them, the children of every row lack what is unlisted.
static bool lacks_children(const Table *table, enum side side)
{
	return table->scope->query->children &&
	       !pasted_layout(table->scope->profile, side).children_column;
}

static bool adds_up_functions(const Table *table)
{
	return !grain_has_symbols(table->rows->keys.grain) ||
	       table->scope->query->view == VIEW_SUMMARY;
}

// Whether a cut report is asked for rows that it does not have.
static bool shows_hidden_rows(const Table *table)
{
	if (!table->scope->profile->pasted)
		return false;
	bool shows =
		adds_up_functions(table) && profile_holds(table->scope->profile, HOLDS_SYMBOLS);
	for_each_in(const row_id, row, table_shown(table))
		shows |= table->totals->is_cut && table_figures(table, *row, 0).self.now.unlisted;
	return shows || lacks_children(table, SIDE_MAIN);
}

static void tell_cut(const Table *table, enum side side, const char *name, GPtrArray *notices)
{
	struct measure unlisted = table_unlisted(table, 0);
	struct measure most =
		adds_up_functions(table)
			? unlisted
			: table_measure(table,
					scope_amounts(table->scope, table->totals->most_hidden), 0);
	struct figure bound = side == SIDE_MAIN ? most.now : most.base;
	double listed = 100 - 100 * figure_share(side == SIDE_MAIN ? unlisted.now : unlisted.base);
	if (bound.weight == 0 || listed > 99.995)
		return;
	if (listed < 0.005)
		return add_notice(notices,
				  NOTE "%s does not say in which functions its samples fell, so "
				       "none is shown with any of its own",
				  name);
	g_autofree char *amount = bound.counted
					  ? g_strdup_printf("%" PRId64 " sample%s", bound.samples,
							    bound.samples == 1 ? "" : "s")
					  : g_strdup_printf("%.2f%%", 100 * figure_share(bound));
	if (adds_up_functions(table))
		return add_notice(notices,
				  NOTE "%s lists only %.2f%% of its samples; each row is a lower "
				       "bound, and may lack up to %s",
				  name, listed, amount);
	add_notice(notices,
		   NOTE "%s lists only %.2f%% of its samples; %sa symbol shown there with 0 may "
			"have had up to %s",
		   name, listed,
		   lacks_children(table, side) ? "children are lower bounds, and " : "", amount);
}

static const char *advice_on_lines(const struct image *image, bool has_some)
{
	if (has_some)
		return "the compiler gave that code no line, or it came from a library without "
		       "debug data";
	switch (image_kind_of(span_of(image->path))) {
	case IS_KERNEL:
	case IS_MODULE:
		return "for the kernel, install its debug package or give --vmlinux=FILE";
	case IS_ANONYMOUS:
	case IS_CODE_MAP:
		return "generated code has them only in a jitdump file";
	case IS_PROGRAM:
	case IS_LIBRARY:
		return "build it with -g, or install its debug package";
	default:
		return "no file is known for most of that code";
	}
}

const char *how_to_get_lines(const Scope *scope)
{
	const Profile *profile = scope->profile;
	if (!profile->images->count)
		return "the input names no code";
	g_autofree double *without = g_new0(double, profile->images->count);
	g_autofree bool *has_some = g_new0(bool, profile->images->count);
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		struct record record = scan.record;
		if (!record.depth || is_other_code(profile, *record.frames))
			continue;
		image_id image = location_symbol(profile, *record.frames)->image;
		if (profile_location(profile, *record.frames)->file)
			has_some[image] = true;
		else
			without[image] += record.amount.weight;
	}
	image_id most = 0;
	for (image_id id = 0; id < profile->images->count; id++)
		most = without[id] > without[most] ? id : most;
	return advice_on_lines(profile_image(profile, most), has_some[most]);
}

const char *how_to_get_lines_of_rows(const Table *table)
{
	const Profile *profile = table->scope->profile;
	const GArray *shown = table_shown(table);
	const struct image *image =
		shown->len ? table_names(table, g_array_index(shown, row_id, 0)).image : NULL;
	if (!image)
		return how_to_get_lines(table->scope);
	bool has_some = false;
	for (location_id id = 0; id < profile->locations->count; id++)
		has_some |= profile_location(profile, id)->file &&
			    profile_image(profile, location_symbol(profile, id)->image) == image;
	enum image_kind kind = image_kind_of(span_of(image->path));
	if (!has_some && !image->binary && (kind == IS_PROGRAM || kind == IS_LIBRARY))
		return "give --image-path a copy of the build that was recorded";
	return advice_on_lines(image, has_some);
}

// Rows by line or file keep the samples that have none, and the user should know why they do.
static void tell_missing_lines(const Table *table, GPtrArray *notices)
{
	enum grain grain = table->rows->keys.grain;
	double share = 0;
	for (row_id row = 0;
	     (grain == GRAIN_LINE || grain == GRAIN_FILE) && row < rows_count(table->rows); row++) {
		const struct row *at = row_at(table->rows, row);
		if (!at->excluded && !table_names(table, row).line.file &&
		    !is_other_code(table->scope->profile, at->location))
			share += figure_share(
				table_measure(table, sums_of(table->totals->self, row), 0).now);
	}
	if (share >= WORTH_TELLING ||
	    (table->scope->query->call_sites && !profile_has_lines(table->scope->profile)))
		add_notice(notices,
			   NOTE "%.2f%% of the samples are in code without source lines; %s",
			   share > 0 ? 100 * share : 100, how_to_get_lines(table->scope));
}

// Says why samples are in other code, where the user can do something about it.
static void tell_other_code(const Scope *scope, GPtrArray *notices)
{
	const Profile *profile = scope->profile;
	double all = 0, other = 0;
	for (struct scan scan = scan_records(scope); scan_next(&scan);) {
		const struct record *record = &scan.record;
		if (record->head.kind != RECORD_STACK || !record->depth)
			continue;
		all += record->amount.weight;
		other += is_other_code(profile, *record->frames) ? record->amount.weight : 0;
	}
	if (all == 0 || other < WORTH_TELLING * all)
		return;
	if (other == all)
		add_notice(notices,
			   WARNING "--my-code: no sample has a frame of yours; name your "
				   "source files or images, as in --my-code='*/src/app/*'");
	else if (profile_holds(profile, HOLDS_ARCS) || !profile_holds(profile, HOLDS_STACKS))
		add_notice(notices,
			   NOTE "%s of the samples are in " OTHER_CODE_NAME
				", as only whole stacks "
				"show which of your functions called it; record with " FOR_STACKS,
			   share_text(other, all).text);
	else if (other > all / 2)
		add_notice(notices,
			   NOTE
			   "%s of the samples have no frame of yours; if their stacks end early, "
			   "record with `opreport-like record`",
			   share_text(other, all).text);
}

// Go parks a goroutine and lets its thread go on, so no switch of threads tells of that wait.
static void tell_of_goroutines(const Scope *scope, GPtrArray *notices)
{
	const Profile *profile = scope->profile;
	bool has_waits = scope_side(scope, 0, SIDE_MAIN)->event.grain > 0;
	for (symbol_id id = 0; has_waits && id < profile->symbols->count; id++) {
		if (g_str_has_prefix(profile_symbol(profile, id)->shown, "runtime.futex"))
			return add_notice(notices,
					  NOTE "a goroutine waits for a lock, a channel or a timer "
					       "without its thread; for those waits, give Go's "
					       "block or mutex profile as the input");
	}
}

static void tell_missing_images(const Scope *scope, GPtrArray *notices)
{
	bool lacks = scope->lacks_images[SIDE_MAIN];
	if (!scope_compares(scope) && lacks && profile_holds(scope->profile, HOLDS_SYMBOLS))
		add_notice(notices, NOTE "the profile names no images; -l lists its functions");
	else if (scope_compares(scope) && lacks != scope->lacks_images[SIDE_BASELINE])
		add_notice(notices,
			   NOTE "the %s names no images, so these cannot be compared; -l compares "
				"functions",
			   lacks ? "new profile" : "baseline");
}

void tell_gaps(const Table *table, GPtrArray *notices)
{
	const Scope *scope = table->scope;
	for (enum side side = 0; side < (scope_compares(scope) ? SIDES : 1); side++) {
		const char *name = side == SIDE_MAIN ? "the profile" : "the baseline";
		tell_missing_calls(scope, side, name, notices);
		tell_mixed_stacks(scope, side, name, notices);
		if (scope_compares(scope) || shows_hidden_rows(table))
			tell_cut(table, side, name, notices);
	}
	if (table->totals->of_self.is_one_recording &&
	    table_total(table, 0).now.samples != table_total(table, 0).base.samples)
		add_notice(
			notices, NOTE
			"the pasted report is a part of the very profile that it is compared with, "
			"so its shares are of another total; give the options and tags that made "
			"it");
	if (scope->query->view == VIEW_SUMMARY && !(scope->query->parts & PARTS_OF_ROWS))
		tell_missing_images(scope, notices);
	tell_missing_lines(table, notices);
	tell_of_goroutines(scope, notices);
	if (scope->query->my_code)
		tell_other_code(scope, notices);
	if (has_negative_amounts(table->totals))
		add_notice(notices,
			   NOTE "the input has negative values, as a difference does; shares "
				"are of the net sum, and may pass 100%%");
	if (scope_compares(scope) && has_too_few_runs(scope, 0))
		add_notice(notices,
			   WARNING "so few runs say little about how runs vary, so only a very "
				   "large change gets a mark; give at least 3 a side");
}
