//! Links the program at a fixed address on Linux. Otherwise the loader patches some 125,000 pointers at every start,
//! which is a third of a search. Libraries, the heap and the stack still lie at random.

fn main() {
    let is = |variable: &str, value: &str| std::env::var(variable).is_ok_and(|found| found == value);
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
