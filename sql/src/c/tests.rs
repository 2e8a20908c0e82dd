mod doubles;
mod gcc;
mod generator;
mod integers;
mod operation_counts;
mod references;
mod refusals;
mod state_functions;

use super::{Library, Result};
use crate::{Expr, FaultKind, Program, Span, Type};

fn library(text: &str, word_bits: u32) -> Result<Library> {
    let mut library = Library::new(word_bits);
    library.include(text, 0).map(|()| library)
}

/// A call on the first columns, which have these types.
fn scalar(library: &Library, name: &str, types: &[Type]) -> Result<Expr> {
    let ranges: Vec<_> = types.iter().map(|ty| ty.range(library.interpreter.graph.word_bits)).collect();
    Ok(library.function(name).unwrap().scalar(&ranges, Span::default())?.value)
}

fn call(text: &str, arguments: &[i64]) -> Result<i64, FaultKind> {
    let value = scalar(&library(text, 64).unwrap(), "f", &vec![Type::BigInt; arguments.len()]).unwrap();
    let row: Vec<_> = arguments.iter().map(|&argument| Ok(Some(argument))).collect();
    Program::new([&value]).evaluate(&row, &[], 64)[0].map(Option::unwrap).map_err(|fault| fault.kind)
}

#[test]
fn faults_count_only_where_c_evaluates() {
    let text = "int f(int a, int b) { if (b == 0) return -1; return a / b; }";
    assert_eq!(call(text, &[1, 0]), Ok(-1));
    assert_eq!(call("int f(int a, int b) { return a / b; }", &[1, 0]), Err(FaultKind::DivisionByZero));
    let lookup = "int f(int i) { const int t[3] = {4, 5}; return t[i]; }";
    assert_eq!([1, 2, 3].map(|i| call(lookup, &[i])), [Ok(5), Ok(0), Err(FaultKind::OutOfRange)]);
    assert_eq!(call("int f(int i) { int t[1] = {4}; return t[i]; }", &[1]), Err(FaultKind::OutOfRange));
    let guarded =
        "int f(int a) { int t[2] = {a, 1}, s = 0; for (int i = 0; i < 2; ++i) s += i ? t[i - 1] : 7; return s; }";
    assert_eq!(call(guarded, &[5]), Ok(12));
}

#[test]
fn an_argument_wraps_only_into_an_unsigned_type() {
    assert_eq!(call("long f(uint8_t a) { return a; }", &[-1]), Ok(255));
    assert_eq!(call("long f(int8_t a) { return a; }", &[128]), Err(FaultKind::OutOfRange));
    assert_eq!(call("uint64_t f(uint64_t a) { return a; }", &[-1]), Err(FaultKind::OutOfRange));
}

#[test]
fn common_spellings_are_understood() {
    let text = "#include <cstdint>
        #define TWO 1 + 1 // no brackets, so TWO * 3 is 4
        using namespace std;
        typedef struct { char tag; int64_t v[2]; } Box;
        using Count = unsigned long int;
        static constexpr int N = TWO * 3;
        static inline Box boxed(int);
        static inline Box boxed(int x) { return {'x', x, 1'000}; }
        int total(const int values[], Count n) { int s{0}; for (std::size_t i = 0; i != n; i++) s += values[i]; return s; }
        long f(int a) {
            int grid[2][N] = {{1, 2}, {a, -a, std::abs(a)}};
            auto &corner = grid[1][N - 1];
            corner = static_cast<int>(sizeof(Box) + sizeof grid / sizeof(grid[0]));
            struct Box box = boxed(int(std::max(a, 2)));
            return total(grid[1], N) + box.v[0] + boxed(a).v[1];
        }";
    assert_eq!(call(text, &[-5]), Ok(5 + 26 + 2 + 1000));
}
