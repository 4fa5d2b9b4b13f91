# The suites. tests/run runs what `make test-programs` builds, here or on another machine.
# A suite that needs more objects names them as prerequisites of $(BUILD)/tests/test_NAME.

TEST_SUPPORT = $(BUILD)/obj/test-support.a
TEST_LIB = $(BUILD)/lib-test
TEST_RUN_PATH = --disable-new-dtags,-rpath,$$ORIGIN/../lib-test:$$ORIGIN/../lib
suites_in = $(addprefix $(BUILD)/tests/,$(basename $(notdir $(wildcard tests/*/test_*.$(1)))))
C_SUITES = $(call suites_in,c)
CUDA_SUITES = $(if $(NVCC),$(call suites_in,cu))
helpers_in = $(call objects,$(filter-out tests/$(1)/test_%,$(wildcard tests/$(1)/*.c)))

.PHONY: test test-programs

# With no index to fetch from, the suites still run, and Python's say why they are skipped.
test: export GSUM_TEST_DEPS = $(abspath $(DEPS))
test: test-programs
	$(if $(and $(PYTHON_INCLUDE),$(filter python frameworks,$(or $(SUITES),python))), \
	    tests/python/find-python --fetch >/dev/null || true)
	@BUILD='$(BUILD)' CC='$(CC)' CXX='$(CXX)' tests/run $(SUITES)

test-programs: all $(C_SUITES) $(CUDA_SUITES) $(BUILD)/tests/find-gpu $(TEST_LIB)/libcmocka.so.0

$(BUILD)/obj/tests/support/scripts.o: runtime/codegen/embed $(call scripts_in,tests/support tuner/search)
	$(call embed,test_scripts,tests/support tuner/search)

$(foreach source,$(wildcard tests/*/test_*.c tests/*/test_*.cu), \
    $(eval $(BUILD)/tests/$(basename $(notdir $(source))): $(call objects,$(source))))

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c tests/support/*/*.c)) \
    $(BUILD)/obj/tests/support/scripts.o $(SEARCH_OBJECTS) $(EXPORT_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# The machine that runs the suites may have no cmocka, so the one that the linker picks is copied.
$(TEST_LIB)/libcmocka.so.0:
	@mkdir -p $(@D)
	cp -L "$$($(CC) $(LDFLAGS) -shared -Wl,--trace $(CMOCKA_LIBS) -o $@.probe | grep -m1 libcmocka)" $@
	@rm -f $@.probe

$(C_SUITES): $(TEST_SUPPORT) $(CORE) | $(TEST_LIB)/libcmocka.so.0
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) '-Wl,$(TEST_RUN_PATH)' $(filter %.o,$^) \
	    -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(CORE_LIBS) $(CMOCKA_LIBS) -o $@

$(BUILD)/tests/test_parser: $(call objects,tools/cli/cli.c tools/cli/text.c)
$(BUILD)/tests/test_sizes: private CORE_LIBS += -Wl,--wrap=script_run
$(BUILD)/tests/test_record: $(BUILD)/obj/tuner/run/workload.o

# These use libgsum.so as any program would. test_sorting.cu says why it has no architecture.
TEST_ARCH = -arch=all-major
$(BUILD)/obj/tests/calls/test_sorting.o: TEST_ARCH =
$(BUILD)/obj/tests/%.o: tests/%.cu
	@mkdir -p $(@D)
	$(call say,NVCC,$<)
	$(NVCC) -std=c++17 -O2 $(TEST_ARCH) -Wno-deprecated-gpu-targets -I. -Iinclude $(CPPFLAGS) \
	    -MMD -MP -c $< -o $@

$(CUDA_SUITES): $(LIBGSUM) | $(TEST_LIB)/libcmocka.so.0
	@mkdir -p $(@D)
	$(NVCC) -Wno-deprecated-gpu-targets $(filter %.o,$^) -L$(BUILD)/lib -lgsum \
	    -L$(TEST_LIB) -l:libcmocka.so.0 -Xlinker '$(TEST_RUN_PATH)' -o $@

include tests/header/rules.mk tests/faults/rules.mk tests/load/rules.mk tests/tuner/rules.mk
include tests/checkers.mk

$(BUILD)/tests/find-gpu: $(BUILD)/obj/tests/find-gpu.o
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) $< -ldl -o $@
