# gsum. Each part's rules are in its own folder's rules.mk.

BUILD ?= build
DEPS ?= deps
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g

# tools/setup/run writes $(CONFIG), which sets CUDA_INCLUDE, LUA_INCLUDE, LUA_ARCHIVE, SQLITE_STATIC,
# CMOCKA_LIBS and NVCC (empty if there is none). See docs/install.md.
CONFIG = $(BUILD)/config.mk
ifneq ($(filter-out clean distclean format uninstall,$(or $(MAKECMDGOALS),all)),)
include $(CONFIG)
endif
override CPPFLAGS += $(SETUP_CPPFLAGS)

WARNINGS = -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wundef
C_WARNINGS = $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
# Naming /usr/include would put it ahead of the C++ library's headers.
SYSTEM_HEADERS = $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_INCLUDE) $(LUA_INCLUDE)))
ALL_CPPFLAGS = -D_GNU_SOURCE -I. -Iinclude $(SYSTEM_HEADERS) $(CPPFLAGS)
ALL_CFLAGS = -std=c11 -fPIC -fno-semantic-interposition -pthread $(C_WARNINGS) $(CFLAGS)

# One short line for each file; V=1 shows the commands instead.
ifneq ($(V),1)
.SILENT:
say = printf '  %-5s %s\n' $(1) $(2)
endif

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

.PHONY: all clean distclean set-up-again
.DELETE_ON_ERROR:
.SECONDARY:
all:

# Set-up runs again if the switch has moved, if what it found has gone, or if cmocka was missing
# and is now needed.
IGNORE_SYSTEM ?= $(SYSTEM_IGNORED)
TESTING = $(filter test test-programs lint,$(MAKECMDGOALS))
FOUND = $(CUDA_INCLUDE) $(LUA_ARCHIVE) $(FETCHED_NVRTC) $(filter-out -%,$(SETUP_CPPFLAGS))
STALE = $(filter-out $(SYSTEM_IGNORED),$(IGNORE_SYSTEM)) $(filter-out $(wildcard $(FOUND)),$(FOUND)) \
    $(if $(CMOCKA_LIBS),,$(TESTING))

$(CONFIG): $(wildcard tools/setup/*) $(if $(MAKE_RESTARTS),,$(if $(strip $(STALE)),set-up-again))
	$(call say,SETUP,$@)
	BUILD='$(BUILD)' DEPS='$(DEPS)' CC='$(CC)' tools/setup/run \
	    $(if $(filter 1,$(IGNORE_SYSTEM)),--ignore-system) $(if $(TESTING),--tests)

$(BUILD)/obj/%.o: %.c $(CONFIG)
	@mkdir -p $(@D)
	$(call say,CC,$<)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf $(DEPS)

include $(wildcard db/rules.mk runtime/rules.mk tools/cli/rules.mk tuner/rules.mk tools/rules.mk tests/emulator/rules.mk tests/rules.mk tools/bench/rules.mk)
include examples/rules.mk packaging/rules.mk python/rules.mk tools/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
