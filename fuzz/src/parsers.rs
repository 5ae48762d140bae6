//! Feeds each input to the parser that its first byte chooses.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wellkept_core::fuzzing::parse(input));
