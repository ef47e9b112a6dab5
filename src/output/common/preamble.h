// The lines at the head of opreport's text, which name the processor and the classes.
#pragma once

#include "output/format.h"

void put_preamble(Writer *out, const Scope *scope);
