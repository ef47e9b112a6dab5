// Warnings and notes for the user, gathered as strings in an array and told at the end.
#pragma once

#include "base/base.h"

#define WARNING "warning: "
#define NOTE "note: "

// Appends a notice, made printable, unless the array has it already. The format starts with
// WARNING or NOTE.
void add_notice(GPtrArray *notices, const char *format, ...) G_GNUC_PRINTF(2, 3);
