//! Wire messages as lines of a log.

use std::fmt::{self, Debug, Display};

use phalanx_core::Portable;

use crate::wire;

/// The `tracing` target under which hosts and relays log each message.
pub const TARGET: &str = "wire";

/// The numbers of a list that are shown. Most commands are shorter, and a piece of a snapshot has many thousands.
const SHOWN: usize = 24;

/// A message on one line, with long byte strings abridged. It holds no token or password: their types do not show
/// them, and of bytes that do not decode it gives only the number.
pub fn line<M: Portable + Debug>(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| match wire::decode::<M>(bytes) {
        Ok(Some(message)) => abridge(&format!("{message:?}"), f),
        Ok(None) => write!(f, "an unknown optional message of {} bytes", bytes.len()),
        Err(error) => write!(f, "a malformed message of {} bytes: {error}", bytes.len()),
    })
}

fn abridge(text: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    for part in text.split_inclusive('[') {
        let numbers = |list: &str| list.bytes().all(|byte| byte.is_ascii_digit() || b", ".contains(&byte));
        let list = part.split_once(']').filter(|(list, _)| numbers(list));
        match list.and_then(|(list, rest)| Some((list.split_at(list.match_indices(',').nth(SHOWN - 1)?.0), rest))) {
            Some(((shown, left), rest)) => write!(f, "{shown}, and {} more]{rest}", left.matches(',').count())?,
            None => f.write_str(part)?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Token,
        wire::{Talk, Up},
    };

    fn traced(message: &Up) -> String {
        line::<Up>(&message.to_bytes()).to_string()
    }

    #[test]
    fn a_message_is_one_short_line() {
        let shown = ["7"; SHOWN].join(", ");
        assert_eq!(traced(&Up::Piece(vec![7; SHOWN])), format!("Piece([{shown}])"));
        assert_eq!(traced(&Up::Piece(vec![7; SHOWN + 9000])), format!("Piece([{shown}, and 9000 more])"));
        assert_eq!(traced(&Up::Say(None, Talk::Chat("a\n[b\x1b".into()))), r#"Say(None, Chat("a\n[b\u{1b}"))"#);
    }

    #[test]
    fn a_token_is_not_shown_even_in_a_malformed_message() {
        let fetch = Up::Fetch(Token([99; 32]));
        assert_eq!(traced(&fetch), "Fetch(Token(..))");
        let cut = line::<Up>(&fetch.to_bytes()[..20]).to_string();
        assert!(cut.starts_with("a malformed message of 20 bytes") && !cut.contains("99"), "{cut}");
    }
}
