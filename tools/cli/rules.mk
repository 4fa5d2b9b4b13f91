# What the command-line tools share.

CLI_OBJECTS = $(call objects,$(wildcard tools/cli/*.c))
