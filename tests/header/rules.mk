# What the suites of exported headers need.

EXPORTED = $(BUILD)/tests/exported
EXPORT_USERS = $(foreach name,header/test_header header/older, \
    $(BUILD)/obj/tests/$(name).o $(BUILD)/lint/tests/$(name).cu.tidy)

test-programs checked-suites: $(EXPORTED)/all.cuh

$(EXPORTED)/all.cuh: tests/header/export $(BUILD)/bin/gsum-gen
	$^ $(@D)

$(EXPORT_USERS): $(EXPORTED)/all.cuh
$(EXPORT_USERS): private override CPPFLAGS += -I$(EXPORTED)
$(BUILD)/tests/test_header: $(BUILD)/obj/tests/header/older.o

# older.cu gets nvcc's default architecture alone, so a newer GPU runs it from its PTX.
$(BUILD)/obj/tests/header/test_header.o: HEADER_ARCH = -gencode arch=compute_90,code=sm_90 \
    -gencode arch=compute_90,code=compute_90 -gencode arch=compute_75,code=compute_75
$(filter %.o,$(EXPORT_USERS)): $(BUILD)/obj/%.o: %.cu
	@mkdir -p $(@D)
	$(call say,NVCC,$<)
	$(NVCC) -std=c++17 -O2 $(HEADER_ARCH) -Wno-deprecated-gpu-targets -I. $(CPPFLAGS) -MMD -MP -c $< -o $@
