//! The texts of the instructions seen lately. Most instructions of real code are repeats.

const ENTRIES: usize = 1 << 15;
const MOST_TEXT: usize = 1 << 21;
/// Longer instructions are rare, and are not kept.
const LONGEST: usize = 12;

/// Only for instructions that are what they are whatever follows them.
pub struct Recent {
    entries: Vec<Entry>,
    texts: String,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    words: [u32; LONGEST / 4],
    text_start: u32,
    text_length: u16,
    /// In bytes. It is 0 in an empty entry.
    size: u16,
}

impl Recent {
    pub fn new() -> Recent {
        Recent {
            entries: vec![Entry::default(); ENTRIES],
            texts: String::new(),
        }
    }

    /// The size and the text of the instruction at the start of `code`.
    #[inline]
    pub fn find(&self, code: &[u8]) -> Option<(usize, &str)> {
        let words = leading_words(code);
        let entry = &self.entries[place(words)];
        let differs = |at: usize| (entry.words[at] != words[at]) & (4 * at < entry.size.into());
        if !(1..=code.len()).contains(&entry.size.into()) | differs(0) | differs(1) | differs(2) {
            return None;
        }
        let text = &self.texts[entry.text_start as usize..][..entry.text_length.into()];
        Some((entry.size.into(), text))
    }

    /// Gives the text that `print` writes for the instruction.
    #[inline]
    pub fn add(&mut self, bytes: &[u8], print: impl FnOnce(&mut String)) -> &str {
        if self.texts.len() > MOST_TEXT {
            self.entries.fill(Entry::default());
            self.texts.clear();
        }
        let start = self.texts.len();
        print(&mut self.texts);
        let text = &self.texts[start..];
        let words = leading_words(bytes);
        if let (size @ ..=LONGEST, Ok(text_length)) = (bytes.len(), text.len().try_into()) {
            self.entries[place(words)] = Entry {
                words,
                text_start: start as u32,
                text_length,
                size: size as u16,
            };
        }
        text
    }
}

#[inline]
fn leading_words(code: &[u8]) -> [u32; LONGEST / 4] {
    let word = |at: usize| {
        code.as_chunks()
            .0
            .get(at)
            .map_or(0, |word| u32::from_le_bytes(*word))
    };
    [word(0), word(1), word(2)]
}

/// The second word counts where the first one suggests a long format, or a literal, DPP or SDWA.
/// A wrong guess only costs a miss.
#[inline]
fn place(words: [u32; LONGEST / 4]) -> usize {
    let seems_long =
        (words[0] >> 30 == 3) | matches!(words[0] as u8, 0xe9 | 0xea | 0xf9 | 0xfa | 0xff);
    let second = words[1] * u32::from(seems_long);
    let key = u64::from(second) << 32 | u64::from(words[0]);
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize
}
