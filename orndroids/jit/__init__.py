"""What kernels are built from: compiling, threads, SIMD packs, vectors and records."""
