use std::fs;

use crate::program::Sandbox;

/// `culprit` is the part of the added file that must be under the carets.
#[track_caller]
fn assert_reported(added: &str, culprit: &str, message: &str) {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("functions.isa", "", "");
    sandbox.write("spec/mine.isa", added);
    let stderr = sandbox
        .run(&["check", "--mcpu", "cypress", "--spec", "spec"])
        .exits(2)
        .stderr;
    assert!(stderr.contains(message), "{stderr}");
    let number = added
        .lines()
        .position(|line| line.contains(culprit))
        .unwrap()
        + 1;
    assert!(
        stderr.contains(&format!("spec/mine.isa:{number}:")),
        "{stderr}"
    );
    let lines: Vec<&str> = stderr.lines().collect();
    let carets = lines.iter().rposition(|line| line.contains('^')).unwrap();
    let (start, end) = (
        lines[carets].find('^').unwrap(),
        lines[carets].rfind('^').unwrap(),
    );
    assert_eq!(&lines[carets - 1][start..=end], culprit, "{stderr}");
}

fn opcode(lines: &str) -> String {
    format!("op MINE (d: u32) (a: u32, b: i32)\n  op2 evergreen=7\n  {lines}\n")
}

#[test]
fn type_errors_point_at_the_culprit() {
    assert_reported(&opcode("d = a[7:0]"), "a[7:0]", "expected u32, found u8");
    assert_reported(&opcode("d = a + (b)"), "(b)", "expected u32, found i32");
    assert_reported(
        &opcode("d = a + 0x100000000"),
        "0x100000000",
        "does not fit in u32",
    );
    assert_reported(&opcode("d = u32(a[32:1])"), "32:1", "constant bits of u32");
    assert_reported(&opcode("d = missing"), "missing", "unknown name");
    assert_reported(&opcode("d = a << (b)"), "(b)", "cannot count");
    assert_reported(&opcode("lane = 1"), "lane", "cannot be assigned");
    assert_reported(&opcode("nothing"), "d", "never assigned");
}

#[test]
fn syntax_errors_point_at_the_culprit() {
    assert_reported(&opcode("d = a $ a"), "$", "expected the end of the line");
    assert_reported("opp MINE () ()\n", "opp", "does not start a declaration");
    assert_reported(
        "op MINE (d: w32) ()\n  op2 evergreen=7\n",
        "w32",
        "unknown type",
    );
    assert_reported("op MINE{n} () () for absent\n", "absent", "no table");
}

#[test]
fn table_errors_point_at_the_culprit() {
    assert_reported(&opcode("op3 evergren=1"), "evergren", "unknown generation");
    assert_reported(&opcode("op4 evergreen=1"), "op4", "no encoding");
    assert_reported(&opcode("has wings"), "wings", "no `trait`");
}

#[test]
fn endless_definitions_are_errors() {
    assert_reported(
        &format!(
            "fn again(y)\n  return again(y )\n{}",
            opcode("d = again(a)")
        ),
        "again(y )",
        "cannot call itself",
    );
    let sandbox = Sandbox::new();
    sandbox.edit_spec(
        "r600/integer.isa",
        "d = ~a",
        &format!("d = {}a", "(".repeat(100_000)),
    );
    let stderr = sandbox
        .run(&["check", "--mcpu", "cypress", "--spec", "spec"])
        .exits(2)
        .stderr;
    assert!(stderr.contains("at most 200 operators"), "{stderr}");
}

#[test]
fn a_folder_that_is_no_spec_is_an_error() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run(&["check", "--spec", "."])
            .exits(2)
            .stderr
            .contains("is not a spec")
    );
    assert!(
        sandbox
            .run(&["check", "--spec", "absent"])
            .exits(2)
            .stderr
            .contains("cannot read the spec")
    );
}

#[test]
fn a_spec_saved_on_windows_reads_the_same() {
    let sandbox = Sandbox::new();
    sandbox.edit_spec("r600/integer.isa", "", "");
    let text = fs::read_to_string(sandbox.path("spec/r600/integer.isa")).unwrap();
    sandbox.write(
        "spec/r600/integer.isa",
        format!(
            "\u{feff}{}",
            text.replace('\n', "\r\n").replace("  ", "\t").trim_end()
        ),
    );
    let check = |extra: &[&str]| {
        sandbox
            .run(&[&["check", "--mcpu=cypress", "--only=*_INT"], extra].concat())
            .exits(0)
            .stdout
    };
    assert_eq!(check(&["--spec", "spec"]), check(&[]));
}
