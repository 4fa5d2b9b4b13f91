# What the suites `load` and `memory` need.

$(BUILD)/tests/test_load: $(call helpers_in,load) | $(BUILD)/bin/gsum-tune
$(BUILD)/tests/test_memory: $(call objects,tests/load/usage.c)
