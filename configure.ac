AC_INIT([pgm-batch], [0.2.0])
AC_CONFIG_SRCDIR([src/pgmbatch.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl Every dependency is looked for before failing, so that one message names them all.
missing=
AC_DEFUN([PGMB_MISSING], [missing="$missing
  $1 (Debian: $2)"])
AC_DEFUN([PGMB_MODULE], [PKG_CHECK_MODULES([$1], [$2], [], [PGMB_MISSING([$2], [$3])])])
AC_DEFUN([PGMB_LIBRARY], [AC_CHECK_LIB([$1], [$2], [:], [PGMB_MISSING([lib$1], [$3])])])

AS_IF([test -z "$PKG_CONFIG"], [PGMB_MISSING([pkg-config], [pkgconf])])
PGMB_MODULE([YAML], [yaml-0.1], [libyaml-dev])
PGMB_MODULE([ARCHIVE], [libarchive >= 3.4], [libarchive-dev])
PGMB_MODULE([ISAL], [libisal], [libisal-dev])
PGMB_MODULE([HDF5], [hdf5 >= 1.10.7], [libhdf5-dev])
PGMB_MODULE([EXPAT], [expat], [libexpat1-dev])
PGMB_MODULE([XXHASH], [libxxhash], [libxxhash-dev])
PGMB_MODULE([CUNIT], [cunit], [libcunit1-dev])
PGMB_LIBRARY([csv], [csv_init], [libcsv-dev])
PGMB_LIBRARY([lbfgs], [lbfgs], [liblbfgs-dev])

AC_OPENMP
AS_CASE([$ac_cv_prog_c_openmp], [unsupported|""],
        [PGMB_MISSING([OpenMP], [gcc, or libomp-dev with clang])])

AC_LANG_PUSH([C++])
AC_CHECK_HEADER([cstddef], [], [PGMB_MISSING([a C++17 compiler], [g++])])
AC_LANG_POP([C++])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing])])

dnl The shared libhdf5 can bring dozens of libraries for its network drivers, and loading them would
dnl be most of the command's start-up. Every other library is shared, and gets the system's updates.
AC_ARG_ENABLE([static-hdf5],
    [AS_HELP_STRING([--disable-static-hdf5], [link the command to the shared libhdf5])])
AC_SUBST([COMMAND_HDF5_LIBS], [$HDF5_LIBS])
AS_IF([test "$enable_static_hdf5" != no], [
    AC_MSG_CHECKING([whether the command can take HDF5 from libhdf5.a])
    static_hdf5="$($PKG_CONFIG --libs-only-L hdf5) -l:libhdf5.a -lsz -lz -ldl -lm"
    saved_libs=$LIBS
    LIBS="$static_hdf5 $LIBS"
    AC_LINK_IFELSE([AC_LANG_CALL([], [H5Fopen])], [COMMAND_HDF5_LIBS=$static_hdf5 links=yes], [links=no])
    LIBS=$saved_libs
    AC_MSG_RESULT([$links])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_FLAGS="-Wall -Wextra -Wconversion"
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AC_SUBST([WARNING_FLAGS])

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

dnl The tests need a Python that has h5py and PyYAML; Debian's packages are for /usr/bin/python3.
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])
AC_ARG_VAR([PYTHON], [the Python that runs the tests])
AS_IF(["$PYTHON" -c 'import h5py, yaml' 2>/dev/null], [],
      [AC_MSG_NOTICE([make check will need h5py and PyYAML (Debian: python3-h5py python3-yaml)])])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile pgmbatch.pc])
AC_OUTPUT
