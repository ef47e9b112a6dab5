// One item of --image-path: a directory, an ELF file, or a tar or zip such as `perf archive`
// writes. It is walked once, when it is first asked. Any thread may ask.
#pragma once

#include "base/base.h"

typedef struct ImageTree ImageTree;

// An ELF file that is an item by itself also goes by this name, which no other file can have.
#define NAMED_ALONE "alone/"

// `path` is canonical, and lies in `root`, out of which no link will be followed. That is "" for
// this host. A packed file is unpacked now, and is then its own root.
ImageTree *image_tree_new(const char *root, const char *path, GError **error);
void image_tree_free(ImageTree *tree);

// These append real paths to `files`, unless they are there already. The paths belong to the tree.
// A file in perf's cache goes by the name of the image that it is a copy of.
void image_tree_by_name(ImageTree *tree, const char *name, GPtrArray *files);
// Takes a kernel module's name, in which "-" and "," may be spelled "_".
void image_tree_by_module(ImageTree *tree, const char *name, GPtrArray *files);
// Finds ELF files, or else copies of kallsyms. A file whose path states a build-id is taken at its
// word, so the caller checks it.
void image_tree_by_build_id(ImageTree *tree, const char *build_id, bool kallsyms, GPtrArray *files);

// Returns the path of an unpacked file as if its tar or zip were a directory, or NULL for any other
// file. The caller frees it.
char *image_tree_shown_path(const ImageTree *tree, const char *file);
