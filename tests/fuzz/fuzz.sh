#!/bin/bash
# Builds the fuzzer with clang, ASan and UBSan, and runs it on one reader.
#
# Usage: tests/fuzz/fuzz.sh WORK_DIR TARGET CPU_SECONDS [SEED_FILE...]
#
# TARGET is a format's name, or csv, evid, samples or query; or, in a WORK_DIR of their own, results
# or solutions. The corpus grows in WORK_DIR/TARGET, from
# the seed files and from tests/fuzz/findings/TARGET. An input that fails is saved as
# WORK_DIR/TARGET-crash-*: once it is fixed, move it to the findings, which `make check` replays.
set -euo pipefail
source_dir=$(realpath "$(dirname "$0")/../..")
work=$(realpath -m "$1")
target=$2
cpu_seconds=$3
shift 3

mkdir -p "$work/$target"
for seed in "$@" "$source_dir/tests/fuzz/findings/$target"/*; do
    if [ -f "$seed" ]; then
        cp "$seed" "$work/$target/"
    fi
done

case $target in
results | solutions) entry=(src/results/\*.c src/analysis/solutions.c tests/fuzz/fuzz_results.c) ;;
*) entry=(src/solver/csv_cases.c tests/fuzz/fuzz_reader.c) ;;
esac
# shellcheck disable=SC2068 # the entry holds a pattern
sources=$(cd "$source_dir" && echo formats/*.c formats/*/*.c formats/common/*/*.c src/{io,model}/*.c src/io/*.cc \
    src/base/{arena,array,deadline,error,option_name,utf8}.c ${entry[@]})

cd "$work"
cat >Makefile <<MAKEFILE
VPATH = $source_dir
MODULES = yaml-0.1 libarchive libisal hdf5 expat libxxhash
SOURCES := $sources
FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fopenmp
CPPFLAGS := -MMD -MP -D_GNU_SOURCE -DPACKAGE_VERSION='"fuzz"' -I\$(VPATH) -I\$(VPATH)/src \$(shell pkg-config --cflags \$(MODULES))
fuzzer: \$(SOURCES:%=%.o)
	clang++ \$(FLAGS) -fsanitize=fuzzer \$^ \$(shell pkg-config --libs \$(MODULES)) -lcsv -o \$@
%.o: %
	mkdir -p \$(@D)
	clang \$(FLAGS) -fsanitize=fuzzer-no-link \$(CPPFLAGS) -c \$< -o \$@
-include \$(wildcard \$(SOURCES:%=%.d))
MAKEFILE
make -rs fuzzer

# HDF5 leaks when it rejects a file.
echo leak:libhdf5 >leaks.supp
export LSAN_OPTIONS=suppressions=leaks.supp:print_suppressions=0

# The limit is on CPU time, so that a loaded machine fuzzes as much as an idle one.
status=0
(
    ulimit -S -c 0 -t "$cpu_seconds"
    PGMB_FUZZ_TARGET=$target exec ./fuzzer "$target" -artifact_prefix="$target-" \
        -max_len="${FUZZ_MAX_BYTES:-4096}" -timeout=60 -rss_limit_mb=2048
) || status=$?
if [ "$status" -gt 128 ] && [ "$(kill -l "$status")" = XCPU ]; then
    echo "$target: nothing found in $cpu_seconds seconds of CPU time"
    exit 0
fi
exit "$status"
