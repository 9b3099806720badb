/* Which vector instructions both the processor and the operating system support. */
#ifndef LF_CPU_H
#define LF_CPU_H

#if defined(__x86_64__)
#define LF_BASELINE "sse2"
#define lf_has_avx2() __builtin_cpu_supports("avx2")
#define lf_has_avx512() __builtin_cpu_supports("avx512f")
#else
#if defined(__aarch64__)
#define LF_BASELINE "neon"
#else
#define LF_BASELINE "portable"
#endif
#define lf_has_avx2() 0
#define lf_has_avx512() 0
#endif

#endif
