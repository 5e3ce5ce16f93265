//! `disasm` on bytes written as text, and on raw bytes.

use serde_json::{Value, json};

use crate::program::wavecheck;

fn disasm(input: impl AsRef<[u8]>, flags: &[&str], code: i32) -> Vec<Value> {
    let arguments = [&["disasm", "--json", "--mcpu", "gfx900"], flags].concat();
    wavecheck(&arguments, input).exits(code).records()
}

#[test]
fn every_way_to_space_the_bytes_reads_the_same() {
    let expected = [json!({ "line": 2, "bytes": "010080bf", "text": "s_nop 1" })];
    for input in [
        "\n0x01,0x00,0x80,0xbf",
        "\u{feff}# é\r\n[ 0x1 0X00\t0x80 , 0xBF ] // s_nop\r\n",
        "\n# old Mac\r0x01,0x00,0x80,0xbf\r",
        "; one\n0x01,0x00,\n0x80,0xbf\n",
    ] {
        assert_eq!(disasm(input, &[], 0), expected, "{input}");
    }
}

#[test]
fn an_error_drops_the_rest_of_its_block_only() {
    let (bad, good) = ("0xff,0xff,0xff,0xff", "0x01,0x00,0x80,0xbf");
    let records = disasm(
        format!("[{bad},{good}]\n{bad},{good}\n[{good},0x100]\n[{good}]"),
        &[],
        1,
    );
    let seen: Vec<_> = records
        .iter()
        .map(|r| (r["line"].as_u64().unwrap(), r["text"].is_string()))
        .collect();
    assert_eq!(
        seen,
        [(1, false), (2, false), (2, true), (3, false), (4, true)]
    );
}

#[test]
fn the_four_kinds_of_words_are_told_apart() {
    let records = disasm(
        "[0x01,0x00,0x80,0xbf]\n[0x07,0x00,0x05,0xd1,0x08,0x13,0x02,0x02]\n[0x07,0x00,0x05,0xd1,0x01,0x04,0x00,0x00]\n[0xff,0xff,0xff,0xff]",
        &[],
        1,
    );
    assert!(records[0].get("ignored").is_none());
    assert_eq!(records[1]["ignored"], "0000000000000002");
    assert_eq!(records[2]["rule"], "constant-bus");
    assert!(records[3]["error"].is_string() && records[3].get("rule").is_none());
}

#[test]
fn machine_code_needs_the_raw_flag() {
    let code = [1, 0, 0x80, 0xbf, 2];
    let stderr = wavecheck(&["disasm", "--mcpu", "gfx900"], code)
        .exits(2)
        .stderr;
    assert!(stderr.contains("--raw"), "{stderr}");
    let records = disasm(code, &["--raw"], 1);
    assert_eq!(
        records[0],
        json!({ "offset": 0, "bytes": "010080bf", "text": "s_nop 1" })
    );
    assert_eq!(records[1]["offset"], 4);
    assert!(records[1]["error"].as_str().unwrap().contains("cut off"));
}
