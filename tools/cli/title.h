/* What the tools call a problem. */
#pragma once

#include "runtime/problem/text.h"

/* A printed problem has no code, so this adds the digest from its class: "sum f32 8 code=1a2b3c4d".
 */
problem_text title_of(const char *problem, const char *class_text);
