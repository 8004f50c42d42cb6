#include "pgmbatch.h"

const char *pgmb_version(void)
{
    return PACKAGE_VERSION;
}
