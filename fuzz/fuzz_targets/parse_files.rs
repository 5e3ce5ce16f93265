#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| wavecheck::fuzz::parse_files(data));
