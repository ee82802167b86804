"""SIMD for kernels: `lanes` is the interface, and `lowering` turns it into LLVM."""
