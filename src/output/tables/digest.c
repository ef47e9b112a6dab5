#include "digest.h"

#include <math.h>

#define MATTERS 0.01 // of the whole, or of the heaviest in its list
#define MATTERS_IN_SLICE 0.1

enum { FEWEST_ROWS = 10, LINES_AROUND_ROWS = 8, FEW_LINES = 6 };

static int compare_falling(const void *a, const void *b)
{
	return COMPARE(*(const double *)b, *(const double *)a);
}

// Keeps all of a short list. Of a long one it keeps what matters to the whole, and fills up to
// `few` with what matters beside the heaviest, so that a flat profile has rows too. Equal items
// stay or go together, and the heaviest always stay.
static void choose(const double *shares, uint32_t count, uint32_t few, bool *keeps)
{
	memset(keeps, true, count);
	if (count <= few)
		return;
	g_autofree double *sorted = g_memdup2(shares, count * sizeof *shares);
	qsort(sorted, count, sizeof *sorted, compare_falling);
	for (uint32_t i = 0; i < count; i++)
		keeps[i] = shares[i] >= MIN(MATTERS, sorted[0]) ||
			   (shares[i] > sorted[few] && shares[i] >= sorted[0] * MATTERS);
}

// In a comparison, a change matters as much as a share, and always if it is beyond noise.
static double importance_of_line(const Digest *digest, const struct line *line)
{
	double most = 0;
	for (uint32_t class = 0; class < digest->classes; ++class) {
		struct figures figures = line_figures(digest->view, line, class);
		const struct measure *leading = leading_measure(digest->view->scope, &figures);
		const struct measure *shown = is_own_line(line) ? leading : &figures.self;
		most = fmax(most,
			    fmax(fabs(figure_share(shown->now)), fabs(figure_share(shown->base))));
		most = fmax(most, fmax(fabs(leading->change.growth) / 100,
				       leading->change.marked ? MATTERS : 0));
	}
	return most;
}

// A block matters for what it calls too, or the way to the hot functions would be lost.
static double weigh_section(const Digest *digest, const GArray *lines, double *own_share)
{
	double own = 0, called = 0;
	for_each_in(const struct line, line, lines) {
		if (line->kind == LINE_ROW) {
			own = importance_of_line(digest, line);
			*own_share = figure_share(line_figures(digest->view, line, 0).self.now);
		} else if (line->kind == LINE_CALLEE || line->kind == LINE_SELF) {
			called += figure_share(table_measure(line->table, line->parts, 0).now);
		}
	}
	return called >= MATTERS ? MAX(own, MATTERS) : own;
}

static double weigh_branch(const Digest *digest, uint32_t index, double *own_share)
{
	const Branches *branches = digest->view->branches;
	double most = 0;
	for (uint32_t class = digest->classes; class --;) {
		struct branch_figures figures = branch_figures(
			branches, g_array_index(branches->shown, uint32_t, index), class);
		*own_share = figures.sides[SIDE_MAIN].share;
		most = fmax(most, fmax(*own_share, figures.sides[SIDE_BASELINE].share));
	}
	return most;
}

// A short spike is nothing to the whole, so a row is held against the heaviest of its own slice.
static void choose_in_slices(const Table *table, const double *importances, bool *keeps)
{
	const GArray *shown = table_shown(table);
	// Functions are many, and would fill screens.
	double least = table->rows->keys.grain == GRAIN_NONE ? MATTERS : MATTERS_IN_SLICE;
	g_autoptr(Interner) heaviest = interner_new(sizeof(double));
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 0; i < shown->len; i++) {
			uint64_t start = row_start(table->rows, g_array_index(shown, row_id, i));
			double *most = interner_put(heaviest, &start, sizeof start);
			*most = MAX(*most, importances[i]);
			keeps[i] = importances[i] >= least * *most;
		}
	}
}

static uint32_t count_rows(const View *view)
{
	return view->branches ? view->branches->shown->len : view_section_count(view);
}

Digest *digest_new(const View *view, const struct style *style, uint32_t classes)
{
	uint32_t count = count_rows(view);
	Digest *digest = g_new(Digest, 1);
	*digest = (Digest){ view, classes, .keeps = g_new(bool, count + 1) };
	// A top-down tree has a threshold of its own.
	digest->is_whole = style_option(style, "threshold") || style_option(style, "row") ||
			   has_any(view->scope->query->include) || view->top_down ||
			   query_lists_slices(view->scope->query);
	memset(digest->keeps, true, count);
	if (digest->is_whole)
		return digest;
	g_autofree double *importances = g_new0(double, count + 1),
			  *shares = g_new0(double, count + 1);
	g_auto(Section) section = { 0 };
	for (uint32_t i = 0; i < count; i++)
		importances[i] = view->branches
					 ? weigh_branch(digest, i, &shares[i])
					 : weigh_section(digest, view_section(view, i, &section),
							 &shares[i]);
	if (view->scope->query->keys.owner & BY_TIME && !view->graph)
		choose_in_slices(view->table, importances, digest->keeps);
	else
		choose(importances, count,
		       MAX(style->height, FEWEST_ROWS + LINES_AROUND_ROWS) - LINES_AROUND_ROWS,
		       digest->keeps);
	for (uint32_t i = 0; i < count; i++) {
		digest->rows += !digest->keeps[i];
		digest->share += digest->keeps[i] ? 0 : shares[i];
	}
	return digest;
}

Digest *digest_of_lines(const View *view, const Section *lines, uint32_t classes)
{
	return g_memdup2(&(Digest){ view, classes, .is_whole = true, .only = lines },
			 sizeof(Digest));
}

void digest_free(Digest *digest)
{
	g_free(digest->keeps);
	g_free(digest);
}

// By line of a section, whether it is kept. The caller frees the array.
static bool *choose_lines(const Digest *digest, const GArray *lines)
{
	const struct line *all = (const struct line *)lines->data;
	bool *keeps = memset(g_new(bool, lines->len + 1), true, lines->len + 1);
	if (digest->is_whole || lines->len <= FEW_LINES)
		return keeps;
	g_autofree double *importances = g_new(double, lines->len + 1);
	uint32_t own = 0;
	for (uint32_t i = 0; i < lines->len; i++) {
		own = all[i].kind == LINE_ROW ? i : own;
		importances[i] = importance_of_line(digest, &all[i]);
		if (all[i].kind == LINE_SELF)
			importances[i] = MAX(importances[i], MATTERS);
	}
	choose(importances, own, FEW_LINES, keeps);
	choose(importances + own + 1, lines->len - own - 1, FEW_LINES, keeps + own + 1);
	return keeps;
}

// Running sums include what is left out.
static void pass_over(const Digest *digest, Filler *filler, const struct line *line)
{
	fill_line(filler, line);
	for (uint32_t class = 0; filler->layout->accumulates && class < digest->classes; ++class)
		fill_class(filler, class);
}

static void walk_section(Digest *digest, Filler *filler, const Section *section,
			 line_visitor *visit, void *data)
{
	g_autofree bool *keeps = choose_lines(digest, section->lines);
	uint32_t end = section->lines->len;
	while (end && !keeps[end - 1])
		end--;
	for (uint32_t i = 0; i < section->lines->len; i++) {
		const struct line *line = &g_array_index(section->lines, struct line, i);
		if (!keeps[i]) {
			pass_over(digest, filler, line);
			digest->lines++;
			continue;
		}
		fill_line(filler, line);
		fill_names(filler, section->row);
		visit(data, filler, section, i + 1 == end);
	}
}

void digest_walk(Digest *digest, const Layout *layout, line_visitor *visit, void *data)
{
	const View *view = digest->view;
	g_autoptr(Filler) filler = filler_new(layout);
	g_auto(Section) section = { 0 };
	digest->lines = 0;
	if (digest->only)
		return walk_section(digest, filler, digest->only, visit, data);
	for (uint32_t i = 0; i < count_rows(view); i++) {
		if (digest->keeps[i] && view->branches) {
			fill_branch(filler, i);
			visit(data, filler, NULL, true);
		} else if (digest->keeps[i]) {
			view_section(view, i, &section);
			walk_section(digest, filler, &section, visit, data);
		} else if (layout->accumulates) {
			for_each_in(const struct line, line, view_section(view, i, &section))
				pass_over(digest, filler, line);
		}
	}
}
