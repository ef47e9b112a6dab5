#pragma once

// The script of the SVG flame graph, which page.c embeds.
const char *svg_script(void);
