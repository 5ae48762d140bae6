//! Feeds each input to the parser that `$PARSER` names.

#![no_main]

use std::sync::LazyLock;

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("PARSER").expect("fuzz/run sets PARSER"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| wellkept_core::fuzzing::parse(&PARSER, input));
