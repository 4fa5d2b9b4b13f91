# `make python`: the whole package in $(BUILD)/python/gsum, for PYTHONPATH and for the wheel.
# The package is a prefix of its own, so libgsum finds pip's NVRTC beside it.

PYTHON ?= python3
PYTHON_INCLUDE := $(patsubst %/Python.h,%,$(wildcard $(shell $(PYTHON) -c 'import sys, sysconfig; \
    sys.version_info < (3, 10) or print(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null)))
PACKAGE = $(BUILD)/python/gsum
PACKAGE_SOURCES = $(patsubst python/gsum/%,$(PACKAGE)/%,$(wildcard python/gsum/*.py python/gsum/*.pyi \
    python/gsum/torch/*.py python/gsum/py.typed))
PACKAGE_BINARIES = $(addprefix $(PACKAGE)/,$(INSTALLED_TOOLS:%=bin/%) lib/$(SONAME))

.PHONY: python
python: $(PACKAGE_SOURCES) $(PACKAGE_BINARIES) $(PACKAGE)/_core.abi3.so $(PACKAGE)/$(LUA_NOTICE)
test-programs: $(if $(PYTHON_INCLUDE),python)

$(BUILD)/obj/python/%.o $(BUILD)/lint/python/%.tidy: ALL_CPPFLAGS += -isystem $(or $(PYTHON_INCLUDE),\
    $(error the package needs Python 3.10 or later, with its headers: apt install python3-dev))
$(BUILD)/obj/python/%.o: ALL_CFLAGS += -fvisibility=hidden

$(PACKAGE_SOURCES): $(PACKAGE)/%: python/gsum/%
	install -D -m 644 $< $@

$(PACKAGE)/$(LUA_NOTICE): $(BUILD)/$(LUA_NOTICE)
	install -D -m 644 $< $@

$(PACKAGE_BINARIES): $(PACKAGE)/%: $(BUILD)/%
	install -D -s $< $@

# The catalog, the rules for types and the printer of problems, cut out of libgsum's sources, which do
# not export them.
FROM_LIBRARY = problem_print catalog_op_has catalog_common_type catalog_read_as \
    operation_from_problem operation_member operation_member_type
$(BUILD)/obj/python/problem_text.o: $(call objects,$(wildcard runtime/problem/*.c)) python/rules.mk
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -ffunction-sections -fdata-sections -fno-lto -r -nostdlib \
	    -Wl,--gc-sections $(FROM_LIBRARY:%=-Wl,-u,%) $(wildcard runtime/problem/*.c) -o $@

$(PACKAGE)/_core.abi3.so: $(call objects,$(wildcard python/extension/*.c) python/problem_text) \
    $(PACKAGE)/lib/$(SONAME)
	$(call say,LINK,$@)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ -ldl -pthread \
	    '-Wl,--gc-sections,--disable-new-dtags,-rpath,$$ORIGIN/lib' -o $@
