// The places in the user's code that pay for the most, for the overview. These are the first rows
// of `--my-code --by=line`.
#pragma once

#include "my_spots.h"

struct my_line {
	char *function;          // its short name
	struct source_line line; // its number is 0 if it stands for the whole function
	image_id image;
	row_id row;          // of its function, or of the one that it is inlined into
	double share;        // of all samples of the first class
	double in_libraries; // the part of that share which is in code that is not the user's
};

typedef struct {
	GArray *lines;  // struct my_line, largest first
	bool has_files; // some function of the user's has a source file
	// Some functions were too cold to be looked up, and were taken for the user's. If they are
	// not, the lines that call them have more.
	bool are_least;
	// The share that has no frame of the user's, if that is much and stacks break off; else 0.
	double unreached;
} MyLines;

MyLines *my_lines_new(MySpots *all, unsigned most);
void my_lines_free(MyLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MyLines, my_lines_free)
