//! `corpus report`, as headless Chromium shows it.

use std::process::Command;

use serde_json::{Value, json};

use super::{AWKWARD, with_finding};
use crate::program::Sandbox;

/// The value of a JavaScript expression, in which `all(selector)` lists the page's elements.
fn ask_browser(sandbox: &Sandbox, expression: &str) -> Value {
    sandbox.corpus(&["report"]).exits(0);
    let driver = format!(
        "<iframe src=findings.html width=1200></iframe><script>onload = () => {{
            const all = selector => [...frames[0].document.querySelectorAll(selector)];
            const answer = document.createElement('output');
            answer.textContent = JSON.stringify({expression}).replace(
                /[<>&]/g, c => '\\\\u00' + c.charCodeAt(0).toString(16));
            document.body.append(answer);
        }}</script>"
    );
    sandbox.write("driver.html", driver);
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update \
        --allow-file-access-from-files --dump-dom";
    let run = |program: &str| {
        let mut browser = Command::new(program);
        browser.args(flags.split_whitespace());
        browser.args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        );
        let (profile, driver) = (sandbox.path("profile"), sandbox.path("driver.html"));
        browser.arg(format!("--user-data-dir={}", profile.display()));
        browser.arg(driver).output().ok()
    };
    let output = ["chromium", "chromium-browser"].into_iter().find_map(run);
    let output = output.expect("this test needs chromium");
    let document = String::from_utf8(output.stdout).unwrap();
    let answer = document.split("<output>").nth(1);
    let answer = answer.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(answer.split('<').next().unwrap()).unwrap()
}

#[test]
fn filters_hide_findings_in_the_list_and_in_the_matrix() {
    let (sandbox, high) = with_finding();
    let mut finding = sandbox.shown(&high);
    finding["witnesses"][0]["severity"] = "low".into();
    let low = sandbox.import_as("lesser", finding);
    sandbox.corpus(&["mark", &low, "--expected", "so"]).exits(0);
    let clicks = "['severity all', 'severity low', 'status open', 'severity all'].map(choice => {
        const [name, value] = choice.split(' '), isShown = it => it.checkVisibility();
        all(`input[name=${name}][value=${value}]`)[0].click();
        return [all('.finding').filter(isShown).map(it => it.id),
                all('#versions .filtered').filter(isShown).length];
    })";
    assert_eq!(
        ask_browser(&sandbox, clicks),
        json!([[[high, low], 2], [[low], 1], [[], 0], [[high], 1]])
    );
}

#[test]
fn the_page_shows_versions_differing_bits_and_coverage() {
    let (sandbox, id) = with_finding();
    let sound = sandbox.sound_llvm_mc("22.0.0");
    sandbox.corpus(&["replay", "--oracle", &sound]).exits(0);
    let campaign = ["fuzz", "--mcpu", "cypress", "--time", "1s"];
    sandbox.run(&campaign).exits(0);
    let parts = format!(
        "{{ versions: all('#versions tr > :not(:first-child)').map(it => it.textContent),
            fields: all('[id=\"{id}\"] .differs').map(it => it.textContent),
            bits: all('[id=\"{id}\"] mark').map(it => it.title + ' = ' + it.textContent),
            covered: all('#coverage tr:first-child th').map(it => it.textContent),
            has_shares: all('#coverage .share').length > 0 }}"
    );
    assert_eq!(
        ask_browser(&sandbox, &parts),
        json!({
            "versions": ["llvm-mc 19.0.0", "llvm-mc 22.0.0", "open", "fixed"],
            "fields": ["clamp"],
            "bits": ["bit 15 = 1", "bit 15 = 0"],
            "covered": ["format", "cypress"],
            "has_shares": true,
        })
    );
}

#[test]
fn stored_text_is_never_markup_and_nothing_is_loaded() {
    let (sandbox, id) = with_finding();
    let mut finding = sandbox.shown(&id);
    finding["witnesses"][0]["title"] = AWKWARD.into();
    finding["witnesses"][0]["evidence"]["results"][AWKWARD] = AWKWARD.into();
    finding["standings"][0]["tool"]["version"] = AWKWARD.into();
    finding["sightings"][0]["target"] = format!("</style>{AWKWARD}").into();
    let id = sandbox.import_as("awkward", finding);
    let arguments = ["mark", &id, "--reported", "javascript:alert(1)"];
    sandbox.corpus(&arguments).exits(0);
    let parts = format!(
        "[all('[id=\"{id}\"] .title')[0].textContent,
          all('#oops, script, link, [src], [href]:not([href^=\"#\"])').length]"
    );
    assert_eq!(ask_browser(&sandbox, &parts), json!([AWKWARD, 0]));
}
