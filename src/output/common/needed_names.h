// Which names a reader needs beside a row's symbol, as opreport decides it.
#pragma once

#include "output/format.h"

bool needs_image_names(const View *view);
bool needs_application_names(const Table *table);
// Whether addresses have 16 digits rather than 8.
bool needs_wide_addresses(const View *view);
