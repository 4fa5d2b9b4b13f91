/* The schema, as the steps that lead to each of its versions. */
#pragma once

#include "db/statement.h"

/* Step N takes a file from version N to N + 1. */
extern const db_step schema_steps[];
enum { SCHEMA_VERSION = 3 };

/* Gives a connection the SQL function config_2(text): a version 1 config as version 2 spells it. */
void schema_add_functions(db_connection *c);

/* Spells anew the configs that came from a version 1 file. */
void schema_upgrade_configs(db_connection *c);
