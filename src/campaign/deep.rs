//! `check --deep`: every word of the one-word formats.

use std::ops::Range;

use rayon::prelude::*;

use super::Shard;
use super::target::{Tally, shrunk_round_trip};
use crate::codec::{Inst, Isa, MAIN_CLAUSE, MOST_WORDS, TAG_SHIFT};

/// The words of a block share the bits that tell the formats apart.
const BLOCK_BITS: u32 = 20;

/// `progress` is given the share of the work that each block was.
pub fn every_word(isa: &Isa, shard: Shard, progress: &(dyn Fn(f64) + Sync)) -> Tally {
    let blocks = Vec::from_iter(shard.deal(blocks(isa)));
    let run = |block: &Range<u64>| {
        let tally = try_words(isa, block.clone());
        progress(1.0 / blocks.len() as f64);
        tally
    };
    let tallies = blocks.par_iter().map(run);
    tallies.reduce(Tally::default, Tally::merge)
}

/// Those in which an instruction of one word can start.
fn blocks(isa: &Isa) -> Vec<Range<u64>> {
    let short = isa.forms().filter(|form| form.words == 1);
    let mut tags: Vec<(u32, u32)> = short
        .map(|form| (form.pattern.mask[0], form.pattern.bits[0]))
        .map(|(mask, bits)| (mask >> TAG_SHIFT, bits >> TAG_SHIFT))
        .collect();
    tags.dedup();
    let is_short = |first: &u64| {
        tags.iter()
            .any(|(mask, bits)| (first >> TAG_SHIFT) as u32 & mask == *bits)
    };
    let firsts = (0..1 << 32).step_by(1 << BLOCK_BITS).filter(is_short);
    firsts
        .map(|first| first..first + (1 << BLOCK_BITS))
        .collect()
}

fn try_words(isa: &Isa, words: Range<u64>) -> Tally {
    let (mut tally, mut text) = (Tally::default(), String::new());
    let mut code = [0; 4 * MOST_WORDS];
    tally.words = words.end - words.start;
    for word in words {
        // For a literal, or the second word of DPP or SDWA.
        let following = fastrand::Rng::with_seed(word).u64(..);
        code[..4].copy_from_slice(&(word as u32).to_le_bytes());
        code[4..12].copy_from_slice(&following.to_le_bytes());
        let Ok(inst) = isa.decode_in(MAIN_CLAUSE, &code) else {
            continue;
        };
        tally.round_trips += 1;
        text.clear();
        inst.print(&mut text);
        let is_kept = |parsed: Inst<'_>| {
            parsed.words() == inst.words() || parsed.words() == inst.canonical().words()
        };
        if !isa.parse(&text).is_ok_and(is_kept) {
            tally.note("round-trip", || shrunk_round_trip(isa, inst));
        }
    }
    tally
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::spec::Spec;

    fn gfx900(spec: Arc<Spec>) -> Isa {
        let target = spec.target("gfx900", "").unwrap();
        Isa::new(spec, target).unwrap()
    }

    /// The words of `s_not_b32` with `s0` as its destination.
    const S_NOT: Range<u64> = 0xbe80_0400..0xbe80_0500;

    #[test]
    fn the_blocks_cover_the_vector_and_the_scalar_alu() {
        let blocks = blocks(&gfx900(Spec::embedded()));
        assert!(blocks.windows(2).all(|pair| pair[0].end <= pair[1].start));
        let is_covered = |word: u64| blocks.iter().any(|block| block.contains(&word));
        assert!(
            [0, 0x7dff_ffff, 0x7e00_0000, 0x8000_0000, 0xbfff_ffff].map(is_covered) == [true; 5]
        );
        assert!(!is_covered(0xd100_0000));
    }

    #[test]
    fn a_word_whose_text_means_another_is_found() {
        let tally = try_words(&gfx900(Spec::embedded()), S_NOT);
        assert_eq!((tally.words, tally.findings.len()), (256, 0));
        assert!(tally.round_trips > 200);

        let mut files = Spec::embedded().files().to_vec();
        let registers = files.iter_mut().find(|file| file.path == "registers.isa");
        let text = &mut registers.unwrap().text;
        *text = text.replace("named 107 vcc_hi", "named 107 exec_hi").into();
        let faulty = gfx900(Arc::new(Spec::parse(files).unwrap()));
        assert_eq!(try_words(&faulty, S_NOT).findings.len(), 1);
    }
}
