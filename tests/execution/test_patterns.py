"""Expressions that selection turns into fewer instructions than they have operations, with sources in every bank."""

import functools
import random

import pytest

from corpuslib.wave_cases.kernel import HEADER
from support import expressions

PATTERNS = {
    "three_sources": """
        add(add(a,b),c) add(add(a,1000),c) add(shl(a,2),b) add(shl(a,c),b) add(shl(a,7),12345) shl(add(a,b),c)
        add(xor(a,b),c) or(shl(a,9),b) or(and(a,b),c) or(and(a,0xff00ff),c) or(or(a,b),c) xor(xor(a,b),c)
        add(ctpop(a),b) mul(a,17) add(mul(and(a,0xffffff),lshr(b,8)),c) add(mul(ashr(shl(a,8),8),ashr(b,9)),c)
        mul(and(a,0xffffff),ashr(b,9)) mulhi.zext(lshr(a,8),lshr(b,8)) mulhi.sext(ashr(a,8),ashr(b,8))""",
    "bits": """
        and(xor(a,-1),b) or(xor(a,-1),b) xor(xor(a,-1),b) xor(and(a,b),-1) xor(or(a,b),-1) xor(xor(a,b),-1)
        xor(and(xor(b,c),a),c) or(and(a,b),and(xor(a,-1),c)) add(and(a,b),and(xor(a,-1),c))
        or(and(a,0xff0f),and(b,0xffff00f0)) or(and(a,b),and(c,or(a,b))) xor(and(a,b),and(c,xor(a,b)))
        add(and(a,b),and(c,or(a,b))) xor(and(a,b),and(c,or(a,b))) and(xor(A,-1),B) xor(and(xor(B,C),A),C)
        fshl(A,A,13) fshr(A,B,40) or(shl(a,5),lshr(b,27))""",
    "bounds": """
        smin(smin(a,b),c) umax(umax(a,b),c) smin(smax(a,b),c) umax(umin(a,b),c) smin(smax(a,-5),300) smax(smin(a,60),3)
        umin(umax(a,7),0x90000000) smin(smax(a,9),2) umax(umin(a,3),9) minnum(minnum(x,y),z) maxnum(maxnum(x,y),fneg(z))
        minnum(maxnum(x,y),z) maxnum(minnum(x,y),z) minnum(maxnum(x,0),1) maxnum(minnum(x,1),0) minnum(maxnum(x,-4),70)
        minnum(maxnum(fmul(x,y),0),1) minnum(maxnum(fneg(fadd(x,y)),0),1) minnum(maxnum(fma(x,y,0.3),0),1)
        smax(smin(a,b),smin(smax(b,a),c)) umax(umin(umax(a,b),c),umin(a,b)) umax(umin(a,c),umin(umax(a,b),c))
        add(sub(umax(a,b),umin(b,a)),c) sub(umax(a,b),umin(b,c)) minnum(minnum(f,g),h)
        umin(umax(s,t),300) smax(smin(u,v),-3)""",
    "fields": """
        add(and(a,255),b) add(and(lshr(a,8),255),lshr(b,16)) sub(ashr(a,24),ashr(shl(b,16),16)) shl(lshr(a,24),2)
        shl(xor(a,b),16) shl(add(lshr(a,16),b),24) icmp.slt(ashr(a,16),and(b,0xffff)) uitofp.float(and(lshr(a,16),255))
        sitofp.float(lshr(a,24)) sitofp.float(ashr(a,24)) uitofp.float(u) uitofp.float(lshr(and(a,0xffff),8))
        icmp.ult(s,t) icmp.sgt(s,-7) icmp.eq(s,0x8000) icmp.sle(u,v) icmp.ugt(s,40000) mul(sext.i32(s),sext.i32(t))
        or(shl(zext.i32(s),16),zext.i32(t)) or(shl(a,16),lshr(b,16)) or(and(a,0xffff0000),lshr(b,16))
        and(lshr(a,b),15) and(ashr(a,b),255) and(ashr(a,and(b,28)),15)
        and(lshr(a,b),0x7fffffff) icmp.ult(sext.i32(s),sext.i32(t))
        icmp.slt(zext.i32(s),zext.i32(t)) sitofp.half(ashr(a,16)) uitofp.half(and(a,0xffff)) sitofp.half(and(a,0xffff))
        add(w,shufflevector.reverse(w,w)) select(icmp.ult(s,t),s,t) lshr(s,t) ashr(s,3) add(mul(s,t),s)""",
    "wide": """
        add(shl(A,3),B) add(shl(A,9),B) add(shl(sext.i64(a),2),B) add(shl(zext.i64(a),7),B) add(shl(sext.i64(a),31),B)
        add(mul(zext.i64(a),zext.i64(b)),C) add(mul(sext.i64(a),sext.i64(b)),C) mul(sext.i64(a),zext.i64(b))
        add(mul(A,B),C) add(mul(sext.i64(a),12),0x123456789) add(A,0x500000000) sub(0x80000000,A) sub(A,shl(B,32))
        add(zext.i64(a),zext.i64(b)) shl(A,or(B,32)) ashr(A,or(B,32)) lshr(zext.i64(a),and(B,31)) icmp.slt(A,0)
        icmp.ugt(A,0xffffffff) icmp.sle(A,0x1ffffffff) icmp.uge(A,0x300000000) icmp.slt(zext.i64(a),zext.i64(b))
        icmp.ult(sext.i64(a),sext.i64(b)) icmp.eq(A,0x80000000) icmp.ult(add(a,b),a) icmp.ult(add(A,B),B)
        icmp.ugt(b,add(a,b)) icmp.ult(add(a,0x90000000),a) icmp.ult(add(a,b),c)
        add(add(c,d),zext.i32(icmp.ult(add(a,b),a))) select(icmp.eq(a,0),zext.i64(b),0x100000005)""",
    "booleans": """
        add(a,zext.i32(icmp.slt(b,c))) sub(a,zext.i32(icmp.slt(b,c))) add(a,sext.i32(icmp.ult(b,c)))
        sub(a,sext.i32(icmp.ult(b,c))) sub(zext.i32(icmp.slt(b,c)),a) and(icmp.slt(a,b),icmp.ugt(c,900))
        or(icmp.slt(a,b),xor(icmp.ugt(c,a),1)) xor(icmp.slt(a,0),fcmp.olt(x,y)) xor(or(icmp.slt(a,b),fcmp.ult(x,1)),1)
        select(icmp.slt(a,0),icmp.slt(b,0),icmp.slt(c,0)) select(icmp.slt(a,0),0,icmp.slt(c,0))
        select(icmp.slt(a,0),icmp.slt(c,0),1) select.i32(icmp.eq(and(a,16),0),1000,2000) xor(fcmp.oge(x,y),1)
        select(xor(fcmp.olt(x,y),1),a,5000) select(fcmp.ogt(x,0.25),fneg(y),fabs(z)) select(icmp.sgt(a,b),X,fneg(X))""",
    "floats": """
        fsub(fneg(x),fabs(y)) fmul(fneg(x),3.5) fmul(fneg(x),fneg(y)) fma(fneg(x),2,y) fma(x,y,3.25) fma(x,3.25,y)
        fma(x,3.25,7.5) fma(x,0.5,7.5) fneg(fabs(x)) fneg(fabs(X)) fma(fneg(X),0.1,Y) fadd(X,3.5) fsub(f,fabs(g))
        fma(f,fneg(g),3.25) copysign(fneg(x),y) floor(fneg(fabs(x))) fma(fpext.float(f),fneg(fpext.float(g)),x)
        fmul(fpext.float(fneg(f)),x) fadd(fabs(fpext.float(f)),x) fpext.float(extractelement(l,1))
        fptrunc.half(fmul(x,y)) fptrunc.half(fadd(x,fpext.float(f))) fptrunc.half(fma(x,y,z))
        insertelement(insertelement(l,0,fptrunc.half(x)),1,fptrunc.half(fneg(y)))
        insertelement(insertelement(l,0,fptrunc.half(fmul(x,y))),1,fptrunc.half(fadd(x,y)))""",
    "packed": """
        fma(p,shufflevector.reverse(q,q),fneg(r)) fmul(p,shufflevector.odd(q,q)) fadd(shufflevector.slide(p,q),r)
        fadd(p,insertelement(q,0,fneg(x))) fmul(p,2) fmul(p,3.3) fma(insertelement(p,1,0.5),q,q)
        fadd(fmul(insertelement(p,1,x),q),fmul(insertelement(p,1,x),p)) fmul(shufflevector.reverse(fneg(p),p),p)
        fma(l,shufflevector.reverse(m,m),fneg(n)) fmul(l,shufflevector.odd(m,m)) fadd(l,2) fadd(l,3.3)
        fadd(insertelement(l,1,fneg(extractelement(l,0))),m) add(mul(i,j),k) add(i,-1) shl(i,3)
        smax(shufflevector.reverse(i,i),shufflevector.slide(j,k)) sub(insertelement(i,0,s),insertelement(j,1,0))""",
}

INTEGER_OPERATIONS = "add add sub mul and and or or xor xor shl shl lshr lshr ashr umin umax smin smax".split()
CONSTANTS = "0 1 -1 2 3 8 16 24 31 32 40 255 0xff00 0xffff 0xffffff 0xffff0000 0x80000000 0xffffffff -256 1000".split()
LETTERS = {8: "uv", 16: "st", 32: "abc", 64: "AB"}


def random_expression(generator, bits, depth):
    """Mostly masks, shifts and extensions, for which the simplifier and selection have the most rules."""
    def operand(width=bits):
        return random_expression(generator, width, depth - 1)

    def operand_or_constant(width=bits):
        return generator.choice(CONSTANTS) if generator.random() < 0.5 else operand(width)

    if depth == 0 or generator.random() < 0.1:
        return generator.choice(LETTERS[bits])
    kind, other = generator.random(), generator.choice([width for width in LETTERS if width != bits])
    if kind < 0.2:
        return f"{'trunc' if other > bits else generator.choice(('zext', 'sext'))}.i{bits}({operand(other)})"
    if kind < 0.3:
        width, predicate = generator.choice((bits, other)), generator.choice("eq ne ult ugt ule slt sgt sge".split())
        condition = f"icmp.{predicate}({operand(width)},{operand_or_constant(width)})"
        return f"select.i{bits}({condition},{operand_or_constant()},{operand_or_constant()})"
    return f"{generator.choice(INTEGER_OPERATIONS)}({operand()},{operand_or_constant()})"


def as_module(kernels_and_cases):
    kernels, cases = zip(*kernels_and_cases)
    return HEADER + "".join(kernels), cases


@functools.cache
def pattern_module(group):
    return as_module(each for number, text in enumerate(PATTERNS[group].split())
                     for each in expressions.every_bank(f"{group}{number}", expressions.parse(text)))


@functools.cache
def random_module(seed):
    generator, kernels = random.Random(seed), []
    for number in range(150):
        tree = expressions.parse(random_expression(generator, generator.choice((16, 32, 32, 64)), 4))
        uniform = [letter for letter in sorted(expressions.variables_of(tree)) if generator.random() < 0.4]
        kernels.append(expressions.kernel_and_case(f"random{number}", tree, uniform))
    return as_module(kernels)


@pytest.mark.parametrize("group", PATTERNS)
def test_pattern(gpu, group):
    gpu.run(*pattern_module(group))


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions(gpu, seed):
    gpu.run(*random_module(seed))
