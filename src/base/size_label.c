#include "base/size_label.h"

#include <math.h>
#include <stdio.h>

pgmb_size_text pgmb_size_label(double bytes)
{
    const double step = 1024;
    pgmb_size_text label;
    if (isinf(bytes))
        return (pgmb_size_text){"over 2^1000 bytes"};
    if (bytes < step) {
        snprintf(label.text, sizeof label.text, "%.0f bytes", bytes);
        return label;
    }
    double amount = bytes;
    for (const char *unit = "KMGT"; *unit; unit++) {
        amount /= step;
        if (amount < step) {
            snprintf(label.text, sizeof label.text, "%.4g%c", amount, *unit);
            return label;
        }
    }
    snprintf(label.text, sizeof label.text, "2^%.1f bytes", log2(bytes));
    return label;
}
