"""Compiling, vectors, threads and small matrices: all that knows the insides of Numba and LLVM."""
