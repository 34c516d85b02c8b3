"""LLVM types and operations with their meaning on the host: the source of answers for tests and the fuzzer."""
