#include "pasted_lines.h"

#include "model/pasted.h"

bool has_pasted_lines(const Profile *profile)
{
	return profile->pasted && profile->pasted->statements->len;
}

// The statement's own end lies opposite to `direction`.
static void add_statement(Arcs *arcs, const struct statement *statement, enum direction direction)
{
	const Rows *rows = arcs->rows;
	uint32_t series = scope_series(rows->scope, statement->context);
	if (series == NO_ID)
		return;
	owner_id owner = rows_owner_of(rows, statement->context);
	struct arc arc = { .site = NO_ID };
	arc.ends[!direction] = rows_of_frame(rows, owner, statement->own);
	if (statement->kind == STATES_SELF_LINE)
		arc.ends[direction] = SELF_LINE;
	else if (statement->other == NO_ID)
		arc.ends[direction] = HIDDEN_LINES;
	else
		arc.ends[direction] = rows_of_frame(rows, owner, statement->other);
	if (is_arc(rows, arc))
		sums_add(arcs->sums, arcs_add(arcs, arc), series,
			 weigh(rows->scope->query, statement->amount));
}

void add_pasted_arcs(Arcs *arcs)
{
	for_each_in(const struct statement, statement,
		    arcs->rows->scope->profile->pasted->statements) {
		if (statement->kind == STATES_ARC || statement->kind == STATES_COUNTED_ARC)
			add_statement(arcs, statement, CALLEES);
	}
}

void add_pasted_lines(Arcs *arcs, enum direction direction)
{
	for_each_in(const struct statement, statement,
		    arcs->rows->scope->profile->pasted->statements) {
		if (direction == CALLERS ? statement->kind == STATES_CALLER
					 : statement->kind == STATES_CALLEE ||
						   statement->kind == STATES_SELF_LINE)
			add_statement(arcs, statement, direction);
	}
}
