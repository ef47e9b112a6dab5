// What libelf and libdw say of their last failure on this thread. The texts are never freed, and
// equal ones have one address.
#pragma once

#include "base/base.h"

#include <elfutils/libdw.h>

static inline const char *refusal_by(const char *library, const char *message)
{
	g_autofree char *text = g_strdup_printf("%s says \"%s\"", library, message);
	return g_intern_string(text);
}

static inline const char *libelf_refusal(void)
{
	return refusal_by("libelf", elf_errmsg(-1));
}

static inline const char *libdw_refusal(void)
{
	// It sets no error for some sections that are empty.
	return dwarf_errmsg(0) ? refusal_by("libdw", dwarf_errmsg(0)) : "libdw finds no entries";
}
