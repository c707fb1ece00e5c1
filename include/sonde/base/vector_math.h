/* Lets a loop under `omp simd` call the C library's vector forms of these, which its own header
 * offers only with -ffast-math. They are good to four units in the last place. */
#pragma once

#include <math.h>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
__attribute__((simd("notinbranch"))) double exp(double);
__attribute__((simd("notinbranch"))) double log(double);
#endif
