/* Compiles CUDA source as host C++. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Writes the C++ for `source`: the built-ins, the prelude's twin, and each kernel's description. */
void translate(const char *source, const char *name, int sm, FILE *out);

/* Writes the shared object to `object`, and the compiler's messages to `log`. */
bool host_compile(const char *text, FILE *object, FILE *log);
