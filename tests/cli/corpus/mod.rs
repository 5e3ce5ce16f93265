//! `wavecheck corpus`, on findings of wavecheck's own and of faulty versions of llvm-mc.

mod artifacts;
mod exchange;
mod export;
mod formats;
mod keys;
mod known;
mod life;
mod page;
mod soundness;
mod versions;

use serde_json::Value;

use crate::llvm;
use crate::program::{Outcome, Sandbox};

/// On gfx900.
const CLAMPED: &str = "v_add_f32_e64 v0, v1, v2 clamp";
/// For sed.
const DROP_CLAMP: &str = "s/ clamp//";

/// Text that would be a command, a statement or an element if it were not kept as text.
const AWKWARD: &str = r#"'; touch oops; '$(touch oops)`touch oops` \n "</pre><b id=oops>&lt; --"#;

impl Sandbox {
    /// The command for the real llvm-mc under another version, with sed scripts for what goes in
    /// and what comes out.
    fn llvm_mc(&self, name: &str, version: &str, [before, after]: [&str; 2]) -> String {
        let real = llvm::program("llvm-mc");
        let script = format!(
            r#"set -o pipefail
            if [ "$1" = --version ]; then exec echo 'LLVM version {version}'; fi
            file=-
            if [ -f "${{!#}}" ]; then file=${{!#}}; set -- "${{@:1:$#-1}}"; fi
            sed '{before}' "$file" | {real} "$@" | sed '{after}'"#
        );
        self.write(name, script);
        format!("bash {}", self.path(name).display())
    }

    fn sound_llvm_mc(&self, version: &str) -> String {
        self.llvm_mc(&format!("sound-{version}"), version, ["", ""])
    }

    /// Its assembler drops `clamp`.
    fn faulty_llvm_mc(&self, version: &str) -> String {
        self.llvm_mc(&format!("faulty-{version}"), version, [DROP_CLAMP, ""])
    }

    fn diff(&self, oracle: &str, line: &str) -> Outcome {
        let arguments = ["diff", "--json", "--mcpu", "gfx900", "--oracle", oracle];
        self.run_with_input(&arguments, line)
    }

    /// The id of the finding, which must be new.
    #[track_caller]
    fn find(&self, oracle: &str, line: &str) -> String {
        let record = &self.diff(oracle, line).exits(1).records()[0];
        record["finding"].as_str().unwrap().to_owned()
    }

    fn corpus(&self, arguments: &[&str]) -> Outcome {
        self.run(&[&["corpus"], arguments].concat())
    }

    fn shown(&self, id: &str) -> Value {
        let shown = self.corpus(&["show", "--json", id]).exits(0);
        shown.records().remove(0)
    }

    /// Imports an exported finding as another, with that cause, and gives its id.
    fn import_as(&self, cause: &str, mut finding: Value) -> String {
        finding["cause"] = cause.into();
        let outcome = self.run_with_input(&["corpus", "import", "--json"], finding.to_string());
        let record = &outcome.exits(0).records()[0];
        record["id"].as_str().unwrap().to_owned()
    }
}

/// With the id of its one finding, which is open on version 19.
fn with_finding() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let id = sandbox.find(&sandbox.faulty_llvm_mc("19.0.0"), CLAMPED);
    (sandbox, id)
}
