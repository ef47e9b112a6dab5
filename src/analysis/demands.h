// Whether a profile holds what a query needs, and what to tell the user if it does not.
#pragma once

#include "analysis/table.h"

bool check_holdings(const Profile *profile, const struct query *query, GError **error);
// Notes what makes a table say less than the user may expect.
void tell_gaps(const Table *table, GPtrArray *notices);
