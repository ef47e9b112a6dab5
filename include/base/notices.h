// Warnings and notes for the user, gathered as strings in an array and told at the end.
#pragma once

#include "base/base.h"

#define WARNING "warning: "
#define NOTE "note: "

// Appends a notice, made printable, unless the array has it already. The format starts with
// WARNING or NOTE.
void add_notice(GPtrArray *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);

struct share_text {
	char text[32];
};

// A share as notices give it, such as "12.50%". One that is too small for two decimals is "under
// 0.01%", so that only nothing at all reads as "0.00%".
struct share_text share_text(double part, double whole);
