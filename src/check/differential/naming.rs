//! The words of which keys are made. Each stands for things that tools get wrong together.

use std::collections::BTreeSet;

use crate::codec::Form;

/// Formats that tools describe in one place.
pub fn family(form: &Form) -> &str {
    let (name, encoding) = (form.name.as_str(), form.opcode.encoding.as_str());
    match extension(form) {
        Some(extension) => extension,
        None if matches!(name, "vop3" | "vop3_interpolation") => "vop3",
        None => match encoding {
            "vop1" | "vop2" | "vopc" => "vop1/vop2/vopc",
            "sop1" | "sop2" | "sopc" | "sopk" | "sopp" => "sop",
            "flat" | "global" | "scratch" => "flat",
            "mubuf" | "mtbuf" => "buffer",
            other => other,
        },
    }
}

/// The same for every form of an opcode.
pub fn unit(form: &Form) -> &str {
    match form.opcode.encoding.as_str() {
        "vop1" | "vop2" | "vopc" | "vop3" => "valu",
        "vop3p" => "vop3p",
        "vintrp" | "vop3_interpolation" => "vintrp",
        _ => family(form),
    }
}

pub fn extension(form: &Form) -> Option<&'static str> {
    ["dpp", "sdwa"]
        .into_iter()
        .find(|name| form.name.contains(name))
}

/// Modifiers that an instruction has all or none of.
pub fn kin(modifier: &str) -> &str {
    match modifier {
        "neg" | "abs" => "neg/abs",
        "neg_lo" | "neg_hi" => "neg_lo/neg_hi",
        "op_sel" | "op_sel_hi" | ".h" => "op_sel",
        "mul" | "div" => "omod",
        "row_mask" | "bank_mask" => "row_mask/bank_mask",
        "dpp_ctrl" | "dpp8" => "dpp_ctrl/dpp8",
        "dst_sel" | "src0_sel" | "src1_sel" => "dst_sel/src_sel",
        "glc" | "slc" | "dlc" | "scc" | "nv" | "sc0" | "sc1" | "nt" | "th" | "scope" => {
            "a cache policy"
        }
        other => other,
    }
}

/// `src` for `src2`, and `vsrc` for `vsrc1`.
pub fn stem(name: &str) -> String {
    name.replace(char::is_numeric, "")
}

/// Fields that share one table of values, or are the parts of one number.
pub fn namesake(field: &str) -> &str {
    match field {
        "dst_sel" | "src0_sel" | "src1_sel" => kin(field),
        "offset0" | "offset1" => "offset",
        other => other,
    }
}

/// Whether a kind of register is more than a numbered SGPR, VGPR or AGPR.
pub fn is_special(kind: &str) -> bool {
    !kind.ends_with("gpr") && kind != "repeated register"
}

/// Sorted, and each once. Empty, without even the lead, if there are none.
pub fn join(lead: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = items.into_iter().map(|item| item.as_ref().to_owned());
    let items: BTreeSet<String> = items.collect();
    let lead = if items.is_empty() { "" } else { lead };
    lead.to_owned() + &Vec::from_iter(items).join(" and ")
}
