# `make install` and `make uninstall`, under $(DESTDIR)$(PREFIX).

CUB_HEADERS := $(wildcard include/gsum/*.hpp)
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define GSUM_VERSION "\(.*\)"/\1/p' include/gsum.h)
SONAME = libgsum.so.0
INSTALLED_TOOLS = gsum-db gsum-gen gsum-tune
CMAKE_PACKAGE = gsum-config.cmake gsum-config-version.cmake
# Only some shells expand the ~ of PREFIX=~/.local.
INSTALL_PREFIX = $(patsubst ~/%,$(HOME)/%,$(if $(filter /% ~/%,$(firstword $(PREFIX))),,$(CURDIR)/)$(PREFIX))
INSTALL_ROOT = $(DESTDIR)$(INSTALL_PREFIX)

# The tools' run paths and libgsum's search for NVRTC are fixed when they are built.
ifneq ($(and $(LIBDIR),$(filter install uninstall,$(MAKECMDGOALS))),)
ifneq ($(filter-out lib $(PREFIX)/lib,$(LIBDIR:%/=%)),)
$(error LIBDIR=$(LIBDIR) is not supported: gsum's tools and library look in PREFIX/lib. Leave LIBDIR unset)
endif
endif

# What set-up fetched goes in lib/gsum, where it hides no other program's copy.
BUNDLED = $(if $(FETCHED_NVRTC),$(wildcard $(BUILD)/lib/gsum/libnvrtc*))

# $(call install_template,NAME,FOLDER)
install_template = sed -e 's|@VERSION@|$(VERSION)|; s|@SONAME@|$(SONAME)|' \
    -e "s|@PREFIX@|$$(printf %s '$(INSTALL_PREFIX)' | sed 's/[&|]/\\&/g; s/ /\\\\ /g')|" \
    packaging/$(1).in | install -D -m 644 /dev/stdin '$(INSTALL_ROOT)/$(2)/$(1)'

# Lua is linked in, and its licence asks that its notice go with every copy.
LUA_NOTICE = LICENSE-Lua.txt
all: $(BUILD)/$(LUA_NOTICE)

$(BUILD)/$(LUA_NOTICE): $(CONFIG)
	sed -n '/^\* Copyright/,/^\*\*/{/^\*\*/d; s/^\* \?//p}' $(LUA_INCLUDE)/lua.h >$@
	grep -q 'Permission is hereby granted' $@ || { echo 'lua.h has no licence notice' >&2; false; }

.PHONY: install uninstall

install: all
	install -D -m 755 -t '$(INSTALL_ROOT)/bin' $(INSTALLED_TOOLS:%=$(BUILD)/bin/%)
	install -D -m 644 -t '$(INSTALL_ROOT)/include' include/gsum.h include/gsum.hpp
	install -D -m 644 -t '$(INSTALL_ROOT)/include/gsum' $(CUB_HEADERS)
	install -D -m 755 $(BUILD)/lib/$(SONAME) '$(INSTALL_ROOT)/lib/libgsum.so.$(VERSION)'
	ln -sf libgsum.so.$(VERSION) '$(INSTALL_ROOT)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(INSTALL_ROOT)/lib/libgsum.so'
	$(if $(BUNDLED),install -D -m 755 -t '$(INSTALL_ROOT)/lib/gsum' $(BUNDLED))
	install -D -m 644 -t '$(INSTALL_ROOT)/share/doc/gsum' $(BUILD)/$(LUA_NOTICE)
	$(call install_template,gsum.pc,lib/pkgconfig)
	$(foreach f,$(CMAKE_PACKAGE),$(call install_template,$f,lib/cmake/gsum) &&) true
	$(if $(DESTDIR),,! [ -w /etc/ld.so.cache ] || ! grep -qsxF '$(INSTALL_ROOT)/lib' /etc/ld.so.conf.d/* || ldconfig)
	echo 'Installed gsum $(VERSION) in $(INSTALL_ROOT)'

# Databases stay, the site's too.
INSTALLED_FILES = $(INSTALLED_TOOLS:%=bin/%) include/gsum.h include/gsum.hpp \
    $(CUB_HEADERS) lib/libgsum.so lib/$(SONAME) lib/libgsum.so.$(VERSION) lib/gsum/libnvrtc* \
    lib/pkgconfig/gsum.pc $(CMAKE_PACKAGE:%=lib/cmake/gsum/%) share/doc/gsum/$(LUA_NOTICE)

uninstall:
	[ -d '$(INSTALL_ROOT)' ] && { cd '$(INSTALL_ROOT)' || exit; } && \
	    ls -d $(INSTALLED_FILES) 2>/dev/null | grep -q . || \
	    { echo 'There is no gsum in $(INSTALL_ROOT): give the PREFIX that it was installed with'; exit; }; \
	rm -f $(INSTALLED_FILES) && \
	for folder in include/gsum lib/gsum lib/cmake/gsum share/doc/gsum; do \
	    [ ! -d $$folder ] || rmdir --ignore-fail-on-non-empty $$folder || exit; done && \
	echo 'Removed gsum from $(INSTALL_ROOT)'
