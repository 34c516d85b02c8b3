; A pixel shader that samples a mip-mapped texture at an interpolated position.
target triple = "amdgcn-mesa-mesa3d"

define amdgpu_ps void @main(<8 x i32> inreg %texture, <4 x i32> inreg %sampler, i32 inreg %primitives,
                            <2 x float> %persp_sample, <2 x float> %persp_center) {
  %i = extractelement <2 x float> %persp_center, i32 0
  %j = extractelement <2 x float> %persp_center, i32 1
  %u.terms = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %primitives)
  %u.partial = call float @llvm.amdgcn.interp.inreg.p10(float %u.terms, float %i, float %u.terms)
  %u = call float @llvm.amdgcn.interp.inreg.p2(float %u.terms, float %j, float %u.partial)
  %v.terms = call float @llvm.amdgcn.lds.param.load(i32 1, i32 0, i32 %primitives)
  %v.partial = call float @llvm.amdgcn.interp.inreg.p10(float %v.terms, float %i, float %v.terms)
  %v = call float @llvm.amdgcn.interp.inreg.p2(float %v.terms, float %j, float %v.partial)
  %colour = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(
      i32 15, float %u, float %v, <8 x i32> %texture, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %red = extractelement <4 x float> %colour, i32 0
  %green = extractelement <4 x float> %colour, i32 1
  %blue = extractelement <4 x float> %colour, i32 2
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %red, float %green, float %blue, float 1.0, i1 true, i1 true)
  ret void
}
