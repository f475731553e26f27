## The Python package, which pip builds through setup.py. That asks for this archive of the whole
## library, and links it into the extension, where no other copy of Warpfold can stand in for it.

EXTRA_LTLIBRARIES = bindings/python/libbundled.la
CLEANFILES += bindings/python/libbundled.la
bindings_python_libbundled_la_SOURCES = bindings/python/states.c bindings/python/states.h
bindings_python_libbundled_la_CFLAGS = $(library_cflags)
bindings_python_libbundled_la_LIBADD = $(libwarpfold_la_OBJECTS) $(libwarpfold_la_LIBADD)
bindings_python_libbundled_la_DEPENDENCIES = libwarpfold.la

EXTRA_DIST += MANIFEST.in pyproject.toml setup.py bindings/python/warpfold/py.typed \
	$(wildcard $(foreach end,py pyi pyx pxd sh,$(srcdir)/bindings/python/*/*.$(end))) \
	bindings/python/tests/emulated/cupy.py
