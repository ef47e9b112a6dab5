// Whose code a frame is: the user's, or that of the system, a toolchain or a package.
#pragma once

#include "model/profile.h"

// Whether a file lies in the directories of a distribution.
bool comes_from_a_package(const char *path);

// Whether a glob means a source file or an image: its whole path, a directory above it, or its base
// name. It may also mean several last parts of a path that can be the user's, so that "src/*" does
// not take the sources of every package.
bool glob_names_file(const char *glob, const char *path);

// The file of a function's first line. One without a line is from a symbol table, and is only the
// unit into which the function was compiled.
static inline const char *defining_file(struct source_line line)
{
	return line.number ? line.file : NULL;
}

enum whose {
	OTHER_CODE,
	MY_CODE,
	STARTS_PROGRAM, // It calls the user's main function, so its callers are start-up code.
};

typedef struct MyCode MyCode;

// `globs` are those of --my-code, and may be NULL or empty. It borrows both arguments.
MyCode *my_code_new(const Profile *profile, const GPtrArray *globs);
void my_code_free(MyCode *mine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyCode, my_code_free)

// Whether the image has code of the user's, as far as its path tells.
bool my_code_has_image(const MyCode *mine, image_id image);
// Says that an image has source lines, which the profile's own locations may not show.
void my_code_note_lines(MyCode *mine, image_id image);
// Judges a function by its demangled name and the file that defines it. Each may be NULL. Files
// are remembered by their addresses.
enum whose my_code_judge(MyCode *mine, image_id image, const char *name, const char *file);
// For a function of the user's in `own_file`: whether a line of it in `file` is the user's too.
bool my_code_has_line(MyCode *mine, image_id image, const char *own_file, const char *file);
