# The suites. tests/run runs what `make test-programs` builds, here or on another machine.
# A suite that needs more objects names them as prerequisites of $(BUILD)/tests/test_NAME.

TEST_SUPPORT = $(BUILD)/obj/test-support.a
TEST_LIB = $(BUILD)/lib-test
TEST_RUN_PATH = --disable-new-dtags,-rpath,$$ORIGIN/../lib-test:$$ORIGIN/../lib
C_SUITES = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/test_*.c))
CUDA_SUITES = $(if $(NVCC),$(patsubst %.cu,$(BUILD)/%,$(wildcard tests/test_*.cu)))

.PHONY: test test-programs

test: test-programs
	@BUILD='$(BUILD)' CC='$(CC)' CXX='$(CXX)' tests/run $(SUITES)

test-programs: all $(C_SUITES) $(CUDA_SUITES) $(BUILD)/tests/find-gpu $(TEST_LIB)/libcmocka.so.0

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# The machine that runs the suites may have no cmocka, so the one that the linker picks is copied.
$(TEST_LIB)/libcmocka.so.0:
	@mkdir -p $(@D)
	cp -L "$$($(CC) $(LDFLAGS) -shared -Wl,--trace $(CMOCKA_LIBS) -o $@.probe | grep -m1 libcmocka)" $@
	@rm -f $@.probe

$(C_SUITES): $(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(CORE) | $(TEST_LIB)/libcmocka.so.0
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) '-Wl,$(TEST_RUN_PATH)' $(filter %.o,$^) \
	    -Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(CORE_LIBS) $(CMOCKA_LIBS) -o $@

$(BUILD)/tests/test_parser: $(call objects,cli/cli.c cli/text.c)
$(BUILD)/tests/test_record: $(BUILD)/obj/tuner/workload.o

# These use libgsum.so as any program would. test_sorting.cu says why it has no architecture.
TEST_ARCH = -arch=all-major
$(BUILD)/obj/tests/test_sorting.o: TEST_ARCH =
$(BUILD)/obj/tests/%.o: tests/%.cu
	@mkdir -p $(@D)
	$(call say,NVCC,$<)
	$(NVCC) -std=c++17 -O2 $(TEST_ARCH) -Wno-deprecated-gpu-targets -I. -Iinclude $(CPPFLAGS) \
	    -MMD -MP -c $< -o $@

$(CUDA_SUITES): $(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(LIBGSUM) | $(TEST_LIB)/libcmocka.so.0
	@mkdir -p $(@D)
	$(NVCC) -Wno-deprecated-gpu-targets $(filter %.o,$^) -L$(BUILD)/lib -lgsum \
	    -L$(TEST_LIB) -l:libcmocka.so.0 -Xlinker '$(TEST_RUN_PATH)' -o $@

include tests/header/rules.mk tests/faults/rules.mk tests/load/rules.mk tests/tuner/rules.mk
include tests/checkers.mk

$(BUILD)/tests/find-gpu: $(BUILD)/obj/tests/find-gpu.o
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) $(LDFLAGS) $< -ldl -o $@
