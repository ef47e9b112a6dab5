// Decides which file may lend its names to a module, for every kind of input.
//
// A file with the recorded build-id may, wherever it lies. Without a build-id, a file in an
// archive, a root or an image path may, as the user vouches for it. A file of this host may only if
// nothing that was recorded speaks against it.
#pragma once

#include "modules.h"

// Says what speaks against a file of this host, by all but its build-id.
enum image_problem judge_host_file(const struct module *module, const char *file);

// Returns the file that the archive being read keeps for the module, or else the one at `path`.
// That is NULL if there is none, or if the archive has only another version. The caller frees it.
char *module_file_at(const Modules *modules, const struct module *module, const char *path);
// Does the same, unless the rule refuses that file. Sets *problem to the reason for a NULL.
// `build_id` may be NULL. If it is not, the caller must check it.
char *module_trusted_file(const Modules *modules, const struct module *module, const char *path,
			  const char *build_id, enum image_problem *problem);

// Takes `file` as the module's image if it has the build-id, and else notes why not. Either may be
// NULL.
bool module_try_elf(const Modules *modules, struct module *module, const char *file,
		    const char *build_id);
// Tries the file at `path`, then those under --image-path that are called `name`, and then looks
// everywhere for the build-id, which may be NULL.
void module_find_elf(const Modules *modules, struct module *module, const char *path,
		     const char *name, const char *build_id);

// Says why a kallsyms file or JIT map that is there could not be read.
enum image_problem listing_problem(const char *file);
