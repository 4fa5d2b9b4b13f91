# libgsum. Tools and tests link $(CORE), which also has the functions that libgsum.so hides.

TEMPLATES := $(sort $(shell find templates -name '*.lua' -o -name '*.in'))
RUNTIME_OBJECTS = $(call objects,$(wildcard base/*.c runtime/*.c)) $(BUILD)/obj/templates.o
CORE = $(BUILD)/obj/core.a $(BUILD)/obj/lua.a
CORE_LIBS = $(SQLITE_STATIC) -ldl -lm -pthread
LIBGSUM = $(BUILD)/lib/libgsum.so

all: $(LIBGSUM)

$(BUILD)/obj/templates.o: runtime/embed $(TEMPLATES)
	@mkdir -p $(@D)
	runtime/embed templates $(TEMPLATES) | $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -x c -c - -o $@

# Lua is linked in and hidden, so that it cannot collide with another Lua in the host program.
# Only its references to the standard streams keep the distributions' archive out of a shared
# library. The sandbox never uses them, so they are renamed to variables in script.c.
$(BUILD)/obj/lua.a: $(LUA_ARCHIVE)
	@mkdir -p $(@D)
	objcopy $(foreach s,stdin stdout stderr,--redefine-sym $s=script_no_$s) $< $@

$(BUILD)/obj/core.a: $(RUNTIME_OBJECTS) $(DB_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

# nodelete: the driver may call back into the library when it destroys a graph.
$(LIBGSUM).0: $(RUNTIME_OBJECTS) $(CORE) runtime/exports.map
	@mkdir -p $(@D)
	$(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(@F),-z,nodelete,-z,defs \
	    -Wl,--version-script=runtime/exports.map $(RUNTIME_OBJECTS) $(CORE) $(CORE_LIBS) -o $@

$(LIBGSUM): $(LIBGSUM).0
	ln -sf $(<F) $@
