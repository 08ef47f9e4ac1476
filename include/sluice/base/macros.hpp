#pragma once

// Marks a definition in an .ipp file. Those files are the untyped engine: sluice.hpp includes them all,
// unless SLUICE_COMPILED says that they are linked from the library built in src/.
#ifdef SLUICE_COMPILED
#define SLUICE_DETAIL_API
#else
#define SLUICE_DETAIL_API inline
#endif

// For the few-instruction pieces of a per-row loop, which -O2 alone leaves as calls.
#ifdef __OPTIMIZE__
#define SLUICE_DETAIL_INLINE [[gnu::always_inline]] inline
#else
#define SLUICE_DETAIL_INLINE inline
#endif

// For planning, errors and slow paths: kept out of the hot loops, and cheaper to compile.
#define SLUICE_DETAIL_COLD [[gnu::cold]]

// For a per-row loop that only cold functions call, which g++ would otherwise optimise for size.
#define SLUICE_DETAIL_HOT [[gnu::hot, gnu::noinline]]
