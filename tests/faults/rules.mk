# What the suite `faults` needs.

HEAP_CALLS = malloc calloc realloc reallocarray strdup free pthread_create

$(BUILD)/tests/test_faults: $(call helpers_in,faults)
$(BUILD)/tests/test_faults: private CORE_LIBS += $(HEAP_CALLS:%=-Wl,--wrap=%)
