"""What kernels are built from, and how they are compiled.

To write a kernel, read `compiling` (the decorators), `simd`, `vectors`, `records` and `threads`.
`cache`, `workers` and `shortcuts` only make compiling rare and quick.
"""
