// Code that a process compiled while it ran, and the files in which it names that code.
#pragma once

#include "images.h"

// Gives such an image its names.
void generated_open(PerfImages *images, struct perf_image *image);
