//! A quick way to rule out that some text is in some notation.

use std::ops::BitOr;

use super::scanner::is_word_byte;

/// Forms share some keywords, such as `fi`, but seldom the last two.
const TELLING_KEYWORDS: usize = 2;

/// A set of words, by a hash of their first two characters. It may seem to hold more than it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Initials(u64);

impl Initials {
    pub const NONE: Initials = Initials(0);
    pub const ANY: Initials = Initials(u64::MAX);

    /// Of the word that the text starts with. Letter case does not matter.
    #[inline]
    pub fn of(text: impl AsRef<[u8]>) -> Initials {
        match *text.as_ref() {
            [first, second, ..] if is_word_byte(first) && is_word_byte(second) => {
                let [first, second] = [first, second].map(|byte| u32::from(byte | 0x20));
                Initials(1 << ((5 * first + second) % u64::BITS))
            }
            _ => Initials::ANY,
        }
    }

    /// A blank name is never written.
    pub fn of_names<'n>(names: impl IntoIterator<Item = &'n str>) -> Initials {
        let written = names.into_iter().filter(|name| !name.is_empty());
        written
            .map(Initials::of)
            .fold(Initials::NONE, Initials::bitor)
    }

    /// Of the last words in a line that can only be keywords: each follows a whole piece and a space,
    /// and has a colon after it.
    #[inline]
    pub fn of_keywords(line: &[u8]) -> Initials {
        let mut keywords = Initials::NONE;
        for colon in memchr::memrchr_iter(b':', line).take(TELLING_KEYWORDS) {
            let length = line[..colon]
                .iter()
                .rev()
                .take_while(|byte| is_word_byte(**byte))
                .count();
            let (before, word) = line[..colon].split_at(colon - length);
            if let ([.., last, b' '], [first, _, ..]) = (before, word)
                && (is_word_byte(*last) || matches!(last, b']' | b')'))
                && first.is_ascii_alphabetic()
            {
                keywords = keywords | Initials::of(word);
            }
        }
        keywords
    }

    #[inline]
    pub fn includes(self, other: Initials) -> bool {
        other.0 & !self.0 == 0
    }

    #[inline]
    pub fn meets(self, other: Initials) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Initials {
    type Output = Initials;

    fn bitor(self, other: Initials) -> Initials {
        Initials(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_word_that_must_be_a_keyword_counts() {
        let keywords = |line: &str| Initials::of_keywords(line.as_bytes());
        let both = Initials::of_names(["dpp8", "fi"]);
        assert_eq!(keywords("v0, v[2:3] DPP8:[0,1] fi:1 clamp"), both);
        assert_eq!(
            keywords("v[ first:last], v[1 + base:base+1] :: v0"),
            Initials::NONE
        );
    }
}
