; Each form of attribute, kept or skipped.
target triple = "amdgcn-amd-amdhsa"

%s = type { i32 }

declare noundef range(i32 -4, 10) i32 @values(ptr byval(%s) align 8, ptr byref([2 x i8]) align(4), i8 signext "a"="b",
  float nofpclass(nan pinf sub), double nofpclass(3), i128 range(i128 0, 5))
declare noalias dereferenceable_or_null(8) ptr @pointers(ptr captures(none) readonly, ptr captures(ret: address) writeonly,
  ptr captures(address_is_null, read_provenance, ret: address, provenance) dereferenceable(16),
  ptr nocapture readnone, ptr dead_on_unwind initializes((0, 4), (8, 12)) writable, ptr dead_on_return)

declare void @none() memory(none)
declare void @some() memory(read, argmem: readwrite, inaccessiblemem: none, errnomem: write, target_mem0: none)
declare void @old() argmemonly readonly
declare void @older() inaccessiblemem_or_argmemonly writeonly
declare ptr @hints(i32) allocsize(0) allockind("alloc,zeroed") uwtable(sync) vscale_range(1, 2) nonlazybind

define void @merged() nounwind "a"="inline" #1 #0 #7 alignstack(8) {
  call void @none() #0 cold
  call void @none() #0
  ret void
}

attributes #0 = { convergent "a"="group" "flag" }
attributes #1 = { align=16 norecurse }
