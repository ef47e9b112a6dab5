// Which names a reader needs beside a row's symbol, as opreport decides it.
#pragma once

#include "output/format.h"

// opreport goes by the rows that are shown, and not by their callers and callees. With
// `by_all_rows` those count too.
bool needs_image_names(const View *view, bool by_all_rows);
bool needs_application_names(const Table *table);
// Whether addresses have 16 digits rather than 8.
bool needs_wide_addresses(const View *view);
