// What page.c embeds for the other format in this folder.
#pragma once

// The text of svg.js.
const char *svg_script(void);
