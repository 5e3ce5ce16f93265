//! The words and signs of the spec language.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t]+")]
pub enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_.]*")]
    Name,
    #[regex(r"[0-9][A-Za-z0-9_]*")]
    Number,
    #[regex(r#""[^"]*""#)]
    Text,
    #[regex(r"[-+*&|^~!<>=:,()\[\]]|<<|>>|<=|>=|==|!=|&&|\|\|")]
    Sign,
    Invalid,
    End,
}
