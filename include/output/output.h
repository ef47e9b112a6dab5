// The formatters. They only print: a View holds all that they show.
#pragma once

#include "analysis/view.h"
#include "base/writer.h"

struct style {
	bool header, accumulated, global_percent, lines, colour;
	const char *command;          // the arguments, each followed by a space; printable
	const GPtrArray *xml_options; // name, value, name, value...; printable. May be NULL
};

typedef void formatter(Writer *out, View *view, const struct style *style);

formatter write_text, write_xml, write_json, write_csv, write_folded, write_pprof, write_callgrind,
	write_dot, write_svg, write_html;
