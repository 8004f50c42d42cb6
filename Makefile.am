# One non-recursive build. Each part of the product lists its sources, tests and manual pages in mk/.
ACLOCAL_AMFLAGS = -I m4

DEPENDENCY_CFLAGS = $(YAML_CFLAGS) $(ARCHIVE_CFLAGS) $(ISAL_CFLAGS) $(HDF5_CFLAGS) \
	$(EXPAT_CFLAGS) $(XXHASH_CFLAGS)
DEPENDENCY_LIBS = $(YAML_LIBS) $(ARCHIVE_LIBS) $(ISAL_LIBS) $(EXPAT_LIBS) \
	$(XXHASH_LIBS) -lcsv -llbfgs -lstdc++ -ldl -lm
# HDF5 is named where each program is linked, because the command may take it statically.

AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir) $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(OPENMP_CFLAGS) $(WARNING_FLAGS)
AM_CXXFLAGS = -std=c++17 -fvisibility=hidden $(WARNING_FLAGS)

# libcore holds all of the library. The shared library exports only what its headers declare; the
# command and the unit tests, which use more, link libcore itself.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_LIBADD = $(DEPENDENCY_LIBS)
libcore_la_LINK = $(LINK)

lib_LTLIBRARIES = libpgmbatch.la
libpgmbatch_la_SOURCES =
libpgmbatch_la_LIBADD = libcore.la $(HDF5_LIBS)
libpgmbatch_la_LDFLAGS = -version-info 1:0:0 -no-undefined
include_HEADERS = src/pgmbatch.h src/pgmbatch_batch.h
pkgconfig_DATA = pgmbatch.pc

# The command takes every object of the library and exports the public ones, for plugins to call.
bin_PROGRAMS = src/pgm-batch
src_pgm_batch_SOURCES =
src_pgm_batch_LDADD = $(libcore_la_OBJECTS) $(COMMAND_HDF5_LIBS) libcore.la
src_pgm_batch_DEPENDENCIES = libcore.la
src_pgm_batch_LDFLAGS = -export-dynamic -Wl,--as-needed,--exclude-libs=libhdf5.a

dist_man_MANS =
EXTRA_DIST = .gitignore autogen.sh
CLEANFILES =

# Tests: CUnit programs (tests/unit/NAME.c) and scripts that run the real command (tests/cli).
LDADD = tests/unit/libharness.la $(libcore_la_OBJECTS) libcore.la $(HDF5_LIBS) $(CUNIT_LIBS)
check_LTLIBRARIES = tests/unit/libharness.la
tests_unit_libharness_la_SOURCES = tests/unit/harness.c tests/unit/harness.h
check_PROGRAMS =
script_tests =
TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTHON) -B
AM_TESTS_ENVIRONMENT = export PGMB_BUILD_DIR='$(abs_builddir)' CC='$(CC)' CFLAGS='$(CFLAGS)';
EXTRA_DIST += $(script_tests) tests/cli/harness.py

include mk/model.am
include mk/io.am
include mk/formats.am
include mk/infer.am
include mk/engines.am
include mk/solver.am
include mk/learn.am
include mk/generate.am
include mk/results.am
include mk/batch.am
include mk/analysis.am
include mk/bench.am
include mk/api.am
include mk/cli.am
include mk/python.am
include mk/fuzz.am
include mk/project.am
