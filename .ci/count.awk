# Totals the tests in logs of CUnit, unittest, pytest and references.py. `stages` is how many stages failed.

function count_of(name) {
    return match($0, name "=[0-9]+") ? substr($0, RSTART + length(name) + 1) + 0 : 0
}

# CUnit: the total, and how many ran, passed, failed and were inactive.
$1 == "tests" && NF == 6 { passed += $4; failed += $5 }

/^Ran [0-9]+ tests? in / { ran = $2 }
/^(OK|FAILED)( \(.*\))?$/ {
    faults = count_of("failures") + count_of("errors")
    left = ran - faults - count_of("skipped") # Each failed subtest is a fault, so this can be negative.
    passed += left > 0 ? left : 0
    failed += faults
    skipped += count_of("skipped")
}
/^SKIP / { skipped++ }

# pytest: "1 failed, 20 passed, 3 skipped in 2.50s".
/^[0-9]+ (passed|failed|skipped|error).* in [0-9.]+s/ {
    for (i = 1; i < NF; i += 2) {
        passed += $(i + 1) ~ /^passed/ ? $i : 0
        failed += $(i + 1) ~ /^(failed|error)/ ? $i : 0
        skipped += $(i + 1) ~ /^skipped/ ? $i : 0
    }
}

/: [0-9]+ agree, [0-9]+ disagree$/ { passed += $(NF - 3); failed += $(NF - 1) }

END {
    if (skipped)
        print skipped " skipped"
    print passed + 0 " passed, " (failed > stages ? failed : stages) " failed"
}
