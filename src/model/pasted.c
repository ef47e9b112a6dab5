#include "model/pasted.h"

Pasted *profile_paste(Profile *profile)
{
	if (!profile->pasted) {
		profile->pasted = g_new0(Pasted, 1);
		profile->pasted->statements = array_of(struct statement);
		profile->pasted->ranks = array_of(uint32_t);
	}
	profile_last_run(profile)->kind = RUN_PASTED;
	return profile->pasted;
}

void pasted_free(Pasted *pasted)
{
	g_array_unref(pasted->statements);
	g_array_unref(pasted->ranks);
	g_free(pasted);
}

void pasted_set_rank(Pasted *pasted, symbol_id symbol, uint32_t rank)
{
	if (symbol >= pasted->ranks->len)
		g_array_set_size(pasted->ranks, symbol + 1);
	g_array_index(pasted->ranks, uint32_t, symbol) = rank;
}
