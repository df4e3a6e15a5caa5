#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| stowgate::fuzz::yaml(text));
