/* The parts of a form that only segments, keys and runs have. */
#pragma once

#include "runtime/problem/form.h"

/* Sets the form's kind and `segments`. Its operation must be known. */
void segments_read(form *f, const gsum_problem *p);

/* Adds the operands that are lists, once the form's axes are in place. */
gsum_status segments_list_operands(form *f);

/* How many elements such a list has, and how far apart they are. */
int64_t segments_in_list(const form *f, operand_role role);
int64_t segments_list_stride(const form *f, operand_role role);
