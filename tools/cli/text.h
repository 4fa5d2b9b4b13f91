/* Prints untrusted text so that it stays text. Bytes that are not UTF-8 become U+FFFD. */
#pragma once

#include <stdio.h>

/* For a terminal: control characters, newlines included, become U+FFFD too. */
void text_print(FILE *out, const char *text);

/* How many characters text_print prints. */
int text_width(const char *text);

/* As a JSON string, with its quotes. */
void text_print_json(FILE *out, const char *text);

/* As a quoted CSV field that no spreadsheet takes for a formula. */
void text_print_csv(FILE *out, const char *text);

/* As the content of an HTML element or a quoted attribute. */
void text_print_html(FILE *out, const char *text);
