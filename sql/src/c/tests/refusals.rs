//! What is not supported, or too large, is refused with its place.

use super::generator::Generator;
use super::library;
use crate::c::{Result, Signature};
use crate::{Span, Type};

/// Includes the text and calls its function `f`, if it has one.
fn compile(text: &str) -> Result<()> {
    let (library, span) = (library(text, 64)?, Span::default());
    let Some(f) = library.function("f") else { return Ok(()) };
    match f.signature()? {
        Signature::Scalar { arguments } => f.scalar(&vec![Type::BigInt.range(64); arguments.len()], span).map(drop),
        Signature::Window { fields, .. } => f.window(&vec![Type::Int.range(64); fields.len()], span).map(drop),
        Signature::Row { fields, .. } => f.row(&vec![Type::Int.range(64); fields.len()], true, span).map(drop),
    }
}

#[test]
fn unsupported_c() {
    for (text, place, cause) in [
        ("int f(int *p) { return 0; }", "*", "pointers"),
        ("int f(int a) { while (a) a--; return a; }", "while", "while loops"),
        ("int f(int a) { return (float)a; }", "float", "floats"),
        ("int f(int a) { switch (a) {} }", "switch", "switch"),
        ("int f(int a) { return a ? f(a - 1) : 0; }", "f(a - 1)", "recursion"),
        ("int f(int a) { for (int i = 0; i < a; i++) {} return 0; }", "for", "constant bounds"),
        ("int f(int a) { if (a) return 1; }", "f", "without a return"),
        ("int f(int a) { if (a) break; return 1; }", "break", "in a loop"),
        ("int f(int a) { static int n; return n++; }", "static", "must be const"),
        ("int f(int a) { int t[2]; return t[2]; }", "t[2]", "from 0 to 1, not 2"),
        ("int f(const int a) { return a = 1; }", "a", "const"),
        ("int f(int a) { return a % 0.5; }", "a % 0.5", "integers"),
        ("int f(int a) { return sin(a); }", "sin(a)", "no function sin"),
        ("int f(int a) { return b; }", "b", "not declared"),
        ("int f(int a) { return a }", "}", "expected `;`"),
        ("int f(Row a) { return 1; }", "Row", "expected a type"),
        ("int f() { return 99999999999999999999; }", "99999999999999999999", "too large"),
        ("int f(int a) { int t[2]; auto p = t; return a; }", "p", "pointer"),
        ("int &f(int a) { return a; }", "int", "cannot return a reference"),
        ("int f(int a) { return a * 0.5f; }", "0.5f", "float"),
        ("int f(int a) { int x; return x + a; }", "x", "before it has a value"),
        ("int f(int a) { { int a = a + 1; return a; } }", "a", "its own initial value"),
        ("int f(int a) { return a + a++; }", "a + a++", "which runs first"),
        ("int g(int &x) { return ++x; } int f(int a) { return a - g(a); }", "a - g(a)", "which runs first"),
        ("int g(int x, int y) { return x; } int f(int a) { return g(a, ++a); }", "g(a, ++a)", "which runs first"),
        ("int f(int a) { int t[2] = {}; t[a++] = a; return t[0]; }", "t[a++] = a", "which runs first"),
        ("int f(int a) { static const int first = a; return first; }", "first", "the first call"),
        ("void g(int x[1], int y[1]) { x = y; } int f(int a) { int t[1] = {}; g(t, t); return a; }", "x", "an array"),
        ("typedef int T; int f(int a) { long T = 3; return (T) - a; }", "long", "name of a type"),
        ("struct S { static int n; int m; };", "n", "no static"),
        ("int f(int a) { int t[2] = {}, &r = t[t[0]] = 1; return r; }", "t[t[0]] = 1", "its own target"),
        ("#pragma pack(1)", "pack", "#pragma"),
        ("int f(int a) { return -\\\n-a; }", "\\", "a space before it"),
        ("// a \\ \nint f() { return 1; }", "\\", "last character"),
        ("// a\rint f() { return 1; }", "\r", "carriage return"),
        ("#include <algorithm>\nusing namespace std; int max(int a, int b) { return a; }", "max", "standard header"),
        ("int count;", "count", "must be const"),
        ("#define TWICE(x) x + x", "TWICE", "arguments"),
        ("#ifdef A", "ifdef", "not supported"),
        ("int f() { return 1; } int f() { return 2; }", "f", "twice"),
        ("int f() { return 1; } /* é", "/*", "never ends"),
    ] {
        let refusal = compile(text).expect_err(text);
        assert!(refusal.message.contains(cause), "{text}: {}", refusal.message);
        assert_eq!(&text[refusal.span.start as usize..refusal.span.end as usize], place, "{text}");
    }
}

#[test]
fn limits() {
    let body = |text: String| format!("int f(int a) {{ {text}; return a; }}");
    let series =
        |count: usize, line: fn(usize, usize) -> String| (0..count).map(|i| line(i, i + 1)).collect::<String>();
    for (text, cause) in [
        (" ".repeat(300_000), "bytes"),
        (body("(".repeat(50_000)), "nest"),
        (body("{".repeat(50_000)), "nest"),
        (body("!".repeat(50_000)), "nest"),
        (body("a=".repeat(20_000)), "nest"),
        (body("if(a)".repeat(20_000)), "nest"),
        (body("+int(".repeat(20_000)), "nest"),
        (body("a||a&&a|a^a&a==a<a<<a+a*(".repeat(2000)), "nest"),
        (body(format!("a{}", "[0]".repeat(20_000))), "nest"),
        (body(format!("int t{}", "[1]".repeat(20_000))), "nest"),
        (body("int t[4096][4096]".into()), "integers"),
        (body("int t[4000], u[4000]".into()), "integers"),
        (body("for(int i=0;i<999;i++) for(int j=0;j<999;j++);".into()), "unroll"),
        (body("int t[4000] = {}; for(int i=0;i<999;i++) t[a]+=t[i];".into()), "unroll"),
        (series(30, |i, next| format!("#define M{i} M{next} M{next}\n")) + "M0", "tokens"),
        (series(5000, |i, next| format!("#define M{i} M{next}\n")) + "M0", "nest"),
        ("struct S0{int a;};".to_owned() + &series(5000, |i, next| format!("struct S{next}{{S{i} a;}};")), "nest"),
        (series(3000, |i, next| format!("int g{i}(){{return g{next}();}}")) + &body("g0()".into()), "nest"),
        (
            series(25, |i, next| format!("int g{i}(){{return g{next}()+g{next}();}}"))
                + "int g25(){return 0;}"
                + &body("g0()".into()),
            "unroll",
        ),
    ] {
        let message = compile(&text).expect_err(cause).message;
        assert!(message.contains(cause), "{}: {message}", &text[..40]);
    }
    compile(&body(format!("a = a{}", "^a".repeat(20_000)))).unwrap();
}

#[test]
fn mangled_text_is_compiled_or_refused() {
    let start =
        "#define N 3\nstruct Pair { int x; short y[2]; }; struct Row { int a, b, c; }; const int TABLE[N] = {1};
        int mix(int x, int y) { return x * 0.5 < y; } void turn(Pair &p, int by) { p = {by, {1, 2}}; }";
    let heads = [
        "f(int a, long b, bool c) {",
        "f(const Row w[N]) { int a = w[0].a, b = w[1].b, c = w[2].a;",
        "f(Row r, Pair &s) { int a = r.a, b = s.x++, c = r.c;",
    ];
    let (mut compiled, mut refused) = (0, 0);
    for seed in 0..4000 {
        let mut generator = Generator::new(seed, true);
        let text = format!("{start} int {} {} }}", heads[seed as usize % 3], generator.body().plain);
        let mut pieces: Vec<&str> = text.split_inclusive(|c: char| !c.is_alphanumeric()).collect();
        let rng = &mut generator.rng;
        for _ in 0..rng.u8(1..3) {
            let (here, there) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
            let strange = ["é", "'", "\\", "\n#", "0x", "1e", "void ", "auto ", "p ", "v ", "{}", "sizeof "];
            pieces[here] = ["", pieces[there], strange[there % strange.len()]][rng.usize(..3)];
        }
        *if compile(&pieces.concat()).is_ok() { &mut compiled } else { &mut refused } += 1;
    }
    assert!(compiled > 100 && refused > 100, "{compiled} compiled, {refused} refused");
}
