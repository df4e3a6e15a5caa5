#![no_main]

libfuzzer_sys::fuzz_target!(|body: &[u8]| stowgate::fuzz::review(body));
