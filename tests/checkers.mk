# `make test-address`, `make test-threads` and `make fuzz`. Each has a build of its own, in $(BUILD).

CHECKED_CFLAGS = -O1 -g1 -w -fno-omit-frame-pointer -fno-sanitize-recover=all
ADDRESS_SUITES = $(filter-out $(UNCHECKED_SUITES),$(C_SUITES:$(BUILD)/tests/test_%=%)) gen gsum_db tuner
THREAD_SUITES = errors load process streams
FUZZERS = $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_CC ?= clang
FUZZ_SECONDS ?= 5

# These spend their time in the real NVRTC, or need a GPU.
UNCHECKED_SUITES = nvrtc export_nvrtc large fences

.PHONY: test-address test-threads checked-suites fuzz fuzz-here

# $(call checked,FOLDER,SANITIZERS,SUITES). Emulated kernels are not instrumented, so these runs use
# those that `make test` compiled.
checked = GSUM_EMU_OBJECTS="$$(BUILD='$(BUILD)' tests/emulate printenv GSUM_EMU_OBJECTS)" \
    $(MAKE) --no-print-directory checked-suites BUILD='$(BUILD)/$(1)' CONFIG='$(CONFIG)' \
    CFLAGS='$(CHECKED_CFLAGS) -fsanitize=$(2)' SUITES='$(or $(SUITES),$(3))'
comma = ,

# GCC 12's sanitizers take a kernel's thread-local memory to have a header if it starts 16 bytes
# into a page, and crash on the size that they read there.
NO_TLS_GUESS = intercept_tls_get_addr=0

test-address: export ASAN_OPTIONS = $(NO_TLS_GUESS):malloc_context_size=6:quarantine_size_mb=16
test-address: export UBSAN_OPTIONS = print_stacktrace=1
test-address: emulator
	+$(call checked,address,address$(comma)undefined,$(ADDRESS_SUITES))

test-threads: export TSAN_OPTIONS = $(NO_TLS_GUESS):halt_on_error=1:suppressions=$(CURDIR)/tests/emulator/tsan.txt
test-threads: emulator
	+$(call checked,threads,thread,$(THREAD_SUITES))

checked-suites: $(filter $(SUITES:%=$(BUILD)/tests/test_%),$(C_SUITES)) $(BUILD)/tests/find-gpu \
    $(TOOLS) $(BUILD)/bin/gsum-tune $(BUILD)/examples/sum $(LIBGSUM) emulator
	BUILD='$(BUILD)' tests/run --emulate $(SUITES)

fuzz:
	$(MAKE) --no-print-directory fuzz-here BUILD='$(BUILD)/fuzz' CONFIG='$(CONFIG)' CC='$(FUZZ_CC)' \
	    CFLAGS='$(CHECKED_CFLAGS) -fsanitize=fuzzer-no-link,address,undefined'

fuzz-here: $(FUZZERS:%=fuzz-%)

fuzz-%: $(BUILD)/fuzzers/%
	tests/fuzz/run $< $(FUZZ_SECONDS)

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(CORE)
	@mkdir -p $(@D)
	$(call say,LINK,$@)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(CORE_LIBS) -o $@
