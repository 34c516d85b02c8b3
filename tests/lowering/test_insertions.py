"""A chain of insertions is changed in place, which no other reader of its links may see."""

import pytest

# Name -> (the type, its element, the instructions' common ending, what stands before an index).
KINDS = {"dwords": ("<5 x i32>", "i32", "element", "i32 "), "bytes": ("<131 x i8>", "i8", "element", "i32 "),
         "words": ("<131 x i16>", "i16", "element", "i32 "), "wide": ("<5 x i128>", "i128", "element", "i32 "),
         "array": ("[5 x i64]", "i64", "value", ""), "structure": ("{i8, i8, i8, i8, i8}", "i8", "value", "")}


@pytest.mark.parametrize("kind", KINDS)
def test_each_link_keeps_its_elements(program, kind):
    whole, element, ending, prefix = KINDS[kind]

    def insert(name, into, value, index):
        return f"%{name} = insert{ending} {whole} {into}, {element} {value}, {prefix}{index}"

    def extract(name, source, index):
        return f"%{name} = extract{ending} {whole} %{source}, {prefix}{index}"

    steps = [f"%v = zext i1 true to {element}", insert("a", "zeroinitializer", "%v", 1), insert("b", "%a", 2, 2),
             extract("e0", "b", 2), insert("c", "%b", 3, 2), insert("d", "%c", 4, 2), extract("e1", "c", 2),
             insert("f", "%d", 5, 1), insert("g", "%d", 6, 4), extract("e2", "f", 1), extract("e3", "g", 1),
             extract("e4", "g", 2), extract("e5", "f", 4), extract("e6", "g", 4), "%s0 = add i32 %x, 0"]
    for k in range(7):
        steps += [f"%w{k} = zext {element} %e{k} to i256", f"%n{k} = trunc i256 %w{k} to i32",
                  f"%t{k} = shl i32 %s{k}, 4", f"%s{k + 1} = or i32 %t{k}, %n{k}"]
    program.mapping("k", "i32", "; ".join([*steps, "%r = add i32 %s7, 0"]), [0, 1], [0x2351406, 0x12351406])
    program.check()
