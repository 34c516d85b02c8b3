// A failed check ends the program with status 3.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(3)))
#define OK(call) CHECK((call) == hipSuccess)
