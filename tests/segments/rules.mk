SEGMENT_SUITES = $(patsubst tests/segments/%.c,$(BUILD)/tests/%,$(wildcard tests/segments/test_*.c))
$(SEGMENT_SUITES): $(call helpers_in,segments)
