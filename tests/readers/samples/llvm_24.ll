; What came after LLVM 22.
target triple = "amdgpu9.42-amd-amdhsa"
module asm(target_cpu: "gfx942")
    "s_nop 0"
    "s_nop 1"

@floats = addrspace(1) global [7 x float] [float f0x3FB8AA3B, float 1.000000e-01, float -inf, float +qnan,
                                           float -nan(0x5), float +snan(0x1), float 0x1.8p+1]
@halves = addrspace(1) global { half, bfloat, fp128 } { half 0.1, bfloat f0x7FC1, fp128 1.5 }
@bytes = addrspace(1) global [2 x b8] c"ab"

define float @function(ptr dead_on_return(4) nofreeobj %p, i32 %n) noipa flatten #0 prefalign(16) {
  %raw = load b64, ptr %p
  %q = bitcast b64 %raw to ptr
  %r = addrspacecast nonnull ptr %q to ptr addrspace(1)
  %x = uitofp nnan nneg i32 %n to float
  %y = atomicrmw fadd ptr addrspace(1) %r, float %x monotonic, !atomic.ignore.denormal.mode !{}
  ret float %y
}

attributes #0 = { denormal_fpenv(dynamic, float: preservesign|ieee) memory(readwrite, target_mem: none) }
