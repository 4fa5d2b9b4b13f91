# The emulator: stand-ins for the CUDA driver and NVRTC, which tests/emulate puts in their place.

EMULATOR = $(BUILD)/emulator/libcuda.so.1 $(BUILD)/emulator/libcuda.so $(BUILD)/emulator/libnvrtc.so.13
EMULATED_NVRTC_SOURCES = $(wildcard tests/emulator/nvrtc/*.c) tests/emulator/settings.c tests/emulator/pasted.c
EMULATED_DRIVER_SOURCES = $(wildcard tests/emulator/driver/*.c) tests/emulator/settings.c tests/emulator/pasted.c

# Sanitizers and shadow stacks cannot follow the fibers.
EMULATOR_CFLAGS = $(filter-out -fsanitize% -flto% -fcf-protection%,$(ALL_CFLAGS)) -fvisibility=hidden \
    $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-fcf-protection=none)
EMULATOR_LINK = $(CC) -shared -pthread -Wl,-soname,$(@F),-Bsymbolic,-z,nodelete,-z,defs

.PHONY: emulator
all: emulator
emulator: $(EMULATOR)

$(sort $(call objects,$(EMULATED_NVRTC_SOURCES) $(EMULATED_DRIVER_SOURCES) tests/emulator/suite/client.c)): \
    $(BUILD)/obj/tests/emulator/%.o: tests/emulator/%.c $(CONFIG)
	@mkdir -p $(@D)
	$(call say,CC,$<)
	$(CC) $(ALL_CPPFLAGS) $(EMULATOR_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/tests/emulator/pasted.o: $(addprefix tests/emulator/,abi.h builtins.h prelude.h)

$(BUILD)/emulator/libcuda.so.1: $(call objects,$(EMULATED_DRIVER_SOURCES))
	@mkdir -p $(@D)
	$(EMULATOR_LINK) $^ -ldl -o $@

$(BUILD)/emulator/libcuda.so: $(BUILD)/emulator/libcuda.so.1
	ln -sf $(<F) $@

# The driver keeps the call counts of both.
$(BUILD)/emulator/libnvrtc.so.13: $(call objects,$(EMULATED_NVRTC_SOURCES)) $(BUILD)/emulator/libcuda.so.1
	$(EMULATOR_LINK) -Wl,-rpath,'$$ORIGIN' $^ -o $@

# Its own suite is a small client, linked against it in the usual way.
$(BUILD)/tests/test_emulator: $(EMULATOR) $(call objects,tests/emulator/suite/client.c)
$(BUILD)/tests/test_emulator: private CORE_LIBS += -L$(BUILD)/emulator -lcuda -l:libnvrtc.so.13
$(BUILD)/obj/tests/emulator/suite/client.o: tests/emulator/suite/kernels.cu.in
