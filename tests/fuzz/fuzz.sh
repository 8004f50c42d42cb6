#!/bin/bash
# Builds the fuzzer with clang, ASan and UBSan, and runs it on one reader.
#
# Usage: tests/fuzz/fuzz.sh WORK_DIR TARGET CPU_SECONDS [SEED_FILE...]
#
# TARGET is a format's name, or csv, evid, samples or query; packed, for compression, encodings and
# archives; or results, solutions or bench. The corpus grows in WORK_DIR/TARGET, from the seed files
# and from tests/fuzz/findings/TARGET. An input that fails is saved as WORK_DIR/TARGET-crash-*: once
# it is fixed, move it to the findings, which `make check` replays.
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
results | solutions | bench) fuzzer=tests/fuzz/fuzz_results ;;
*) fuzzer=tests/fuzz/fuzz_reader ;;
esac

# The build is in a copy, since a checkout that is configured allows no other.
mkdir -p "$work/build"
cd "$source_dir"
git ls-files -z --cached --others --exclude-standard | xargs -0 cp -up --parents -t "$work/build"
cd "$work/build"
if [ ! -f Makefile ]; then
    flags='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
    # No target reaches inference, which would take most of the build's time if it were instrumented.
    echo 'src:*src/infer/*' >uninstrumented
    flags+=" -fsanitize-ignorelist=$PWD/uninstrumented -fsanitize-coverage-ignorelist=$PWD/uninstrumented"
    ./autogen.sh
    ./configure --quiet CC=clang CXX=clang++ CFLAGS="$flags" CXXFLAGS="$flags"
fi
make --silent "$fuzzer"
cd "$work"

# HDF5 leaks when it rejects a file.
echo leak:libhdf5 >leaks.supp
export LSAN_OPTIONS=suppressions=leaks.supp:print_suppressions=0

# The limit is on CPU time, so that a loaded machine fuzzes as much as an idle one.
status=0
(
    ulimit -S -c 0 -t "$cpu_seconds"
    PGMB_FUZZ_TARGET=$target exec "build/$fuzzer" "$target" -artifact_prefix="$target-" \
        -max_len="${FUZZ_MAX_BYTES:-4096}" -timeout=60 -rss_limit_mb=2048
) || status=$?
if [ "$status" -gt 128 ] && [ "$(kill -l "$status")" = XCPU ]; then
    echo "$target: nothing found in $cpu_seconds seconds of CPU time"
    exit 0
fi
exit "$status"
