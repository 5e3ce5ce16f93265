//! A finding's status on each version of a tool, and people's marks.

use super::{AWKWARD, CLAMPED, with_finding};

#[test]
fn a_finding_can_be_fixed_on_one_version_and_open_on_another() {
    let (sandbox, id) = with_finding();
    let sound = sandbox.sound_llvm_mc("22.0.0");
    sandbox.corpus(&["replay", "--oracle", &sound]).exits(0);
    let shown = sandbox.corpus(&["show", &id]).stdout;
    let history = "open on llvm-mc 19.0.0, fixed on llvm-mc 22.0.0";
    assert!(shown.contains(history), "{shown}");

    let (old, new) = ("19.0.0", "23.0.0git");
    sandbox.diff(&sandbox.faulty_llvm_mc(old), CLAMPED).exits(0);
    assert_eq!(sandbox.shown(&id)["status"], "fixed");
    sandbox.diff(&sandbox.faulty_llvm_mc(new), CLAMPED).exits(1);
    assert_eq!(sandbox.shown(&id)["status"], "open");
}

#[test]
fn bisect_shows_where_a_fault_came_and_went() {
    let (sandbox, id) = with_finding();
    let oracles = [
        sandbox.sound_llvm_mc("22.0.0"),
        sandbox.faulty_llvm_mc("15.0.0"),
        sandbox.sound_llvm_mc("9.0.0"),
        sandbox.faulty_llvm_mc("19.0.0"),
    ];
    let mut arguments = vec!["bisect", &id];
    arguments.extend(oracles.iter().flat_map(|oracle| ["--oracle", oracle]));
    let printed = sandbox.corpus(&arguments).exits(0).stdout;
    assert_eq!(
        Vec::from_iter(printed.lines().skip(1)),
        [
            "  llvm-mc 9.0.0   passes",
            "  llvm-mc 15.0.0  fails   <- introduced",
            "  llvm-mc 19.0.0  fails",
            "  llvm-mc 22.0.0  passes  <- fixed",
        ]
    );
}

#[test]
fn passing_on_an_older_version_fixes_nothing() {
    let (sandbox, id) = with_finding();
    let older = sandbox.sound_llvm_mc("15.0.0");
    sandbox.corpus(&["replay", "--oracle", &older]).exits(0);
    assert_eq!(sandbox.shown(&id)["status"], "open");
}

#[test]
fn a_version_is_not_fixed_while_one_build_of_it_fails() {
    let (sandbox, id) = with_finding();
    let faulty = sandbox.faulty_llvm_mc("19.0.0");
    let sound = sandbox.sound_llvm_mc("19.0.0");
    let arguments = ["replay", "--oracle", &faulty, "--oracle", &sound];
    sandbox.corpus(&arguments).exits(1);
    assert_eq!(sandbox.shown(&id)["status"], "open");
}

#[test]
fn what_could_not_be_run_is_not_fixed() {
    let (sandbox, id) = with_finding();
    sandbox.corpus(&["replay"]).exits(3);
    sandbox.corpus(&["replay", "--oracle", "./none"]).exits(2);
    let refusing = sandbox.llvm_mc("refusing", "19.0.0", ["s/ clamp/ clomp/", ""]);
    let masked = sandbox.corpus(&["replay", "--oracle", &refusing]).exits(3);
    assert!(masked.stdout.contains("another fault"), "{}", masked.stdout);
    assert_eq!(sandbox.shown(&id)["status"], "open");
}

#[test]
fn replay_exits_as_git_bisect_wants() {
    let (sandbox, id) = with_finding();
    let sound = sandbox.sound_llvm_mc("19.0.0");
    for (id, oracle, code) in [
        (id.as_str(), sound.as_str(), 0),
        (&id, &sandbox.faulty_llvm_mc("19.0.0"), 1),
        (&id, "./not-built", 125),
        ("mistyped", &sound, 128),
    ] {
        let arguments = ["replay", "--git-bisect", id, "--oracle", oracle];
        sandbox.corpus(&arguments).exits(code);
    }
}

#[test]
fn an_expected_finding_fails_no_run() {
    let (sandbox, id) = with_finding();
    let (sound, faulty) = (
        sandbox.sound_llvm_mc("19.0.0"),
        sandbox.faulty_llvm_mc("19.0.0"),
    );
    sandbox
        .corpus(&["mark", &id, "--expected", AWKWARD])
        .exits(0);
    let shown = sandbox.shown(&id);
    assert_eq!(shown["status"], "expected");
    assert_eq!(shown["mark"]["note"], AWKWARD);
    sandbox.corpus(&["replay", "--oracle", &sound]).exits(0);
    sandbox.diff(&faulty, CLAMPED).exits(0);
    sandbox.corpus(&["replay", "--oracle", &faulty]).exits(0);

    sandbox.corpus(&["mark", &id, "--clear"]).exits(0);
    sandbox.corpus(&["replay", "--oracle", &faulty]).exits(1);
}

#[test]
fn a_reported_finding_can_be_fixed_and_regress() {
    let (sandbox, id) = with_finding();
    let link = "https://example.org/issues/1";
    sandbox.corpus(&["mark", &id, "--reported", link]).exits(0);
    let sound = sandbox.sound_llvm_mc("19.0.0");
    sandbox.corpus(&["replay", "--oracle", &sound]).exits(0);
    assert_eq!(sandbox.shown(&id)["status"], "fixed");
    let faulty = sandbox.faulty_llvm_mc("19.0.0");
    sandbox.diff(&faulty, CLAMPED).exits(1);
    assert_eq!(sandbox.shown(&id)["status"], "reported");
}

#[test]
fn a_mark_needs_a_reason_and_duplicates_make_no_circle() {
    let (sandbox, id) = with_finding();
    let twin = sandbox.import_as("twin", sandbox.shown(&id));
    sandbox
        .corpus(&["mark", &twin, "--duplicate", &id[..6]])
        .exits(0);
    assert_eq!(sandbox.shown(&twin)["mark"]["note"], id);
    for (flag, value, words) in [
        ("--expected", " ", "cannot be empty"),
        ("--duplicate", &id, "cannot duplicate itself"),
        ("--duplicate", &twin, "is itself a duplicate"),
        ("--duplicate", "nothing", "no finding has the id"),
    ] {
        let stderr = sandbox.corpus(&["mark", &id, flag, value]).exits(2).stderr;
        assert!(stderr.contains(words), "{stderr}");
    }
    assert_eq!(sandbox.shown(&id)["status"], "open");
}
